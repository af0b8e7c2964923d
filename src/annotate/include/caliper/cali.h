/* Caliper's annotation interface, as jobcard provides it, for C99 and C++11. */
#ifndef CALI_CALI_H
#define CALI_CALI_H

#include "cali_macros.h"

#ifdef __cplusplus
/* Programs have come to rely on getting these from here. */
#include <iostream>
#include <string>
#endif

#endif
