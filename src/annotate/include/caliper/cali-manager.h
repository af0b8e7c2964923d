/* Reports that the program itself configures, starts and writes. */
#ifndef CALI_CALI_MANAGER_H
#define CALI_CALI_MANAGER_H

#include "wrapConfigManager.h"

#ifdef __cplusplus
#include "ConfigManager.h"
#endif

#endif
