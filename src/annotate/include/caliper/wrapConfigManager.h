/* The C interface of cali::ConfigManager. */
#ifndef CALI_WRAP_CONFIG_MANAGER_H
#define CALI_WRAP_CONFIG_MANAGER_H

#include "common/cali_types.h"

typedef struct s_cali_SHROUD_capsule_data {
  void* addr;
  int idtor;
} cali_SHROUD_capsule_data;

/* Text that the caller owns: `elem_len` bytes and a zero at `addr.ccharp`. */
typedef struct s_cali_SHROUD_array {
  cali_SHROUD_capsule_data cxx; /* Give this to cali_SHROUD_memory_destructor. */
  union {
    const void* base;
    const char* ccharp;
  } addr;
  int type;
  size_t elem_len;
  size_t size;
  int rank;
  long shape[7];
} cali_SHROUD_array;

typedef struct s_cali_ConfigManager {
  void* addr;
  int idtor;
} cali_ConfigManager;

CALI_FUNCTION cali_ConfigManager* cali_ConfigManager_new(cali_ConfigManager* manager);
CALI_FUNCTION void cali_ConfigManager_delete(cali_ConfigManager* manager);
CALI_FUNCTION void cali_ConfigManager_set_default_parameter(cali_ConfigManager* manager, const char* option,
                                                            const char* value);
CALI_FUNCTION void cali_ConfigManager_set_default_parameter_for_config(cali_ConfigManager* manager,
                                                                       const char* report, const char* option,
                                                                       const char* value);
/* The names that a spec defines become valid, and using one draws a warning: specs need Caliper's services.
 */
CALI_FUNCTION void cali_ConfigManager_add_config_spec(cali_ConfigManager* manager, const char* json);
CALI_FUNCTION void cali_ConfigManager_add_option_spec(cali_ConfigManager* manager, const char* json);
CALI_FUNCTION void cali_ConfigManager_add(cali_ConfigManager* manager, const char* config);
CALI_FUNCTION bool cali_ConfigManager_error(cali_ConfigManager* manager);
CALI_FUNCTION void cali_ConfigManager_error_msg_bufferify(cali_ConfigManager* manager,
                                                          cali_SHROUD_array* message);
CALI_FUNCTION void cali_ConfigManager_start(cali_ConfigManager* manager);
CALI_FUNCTION void cali_ConfigManager_stop(cali_ConfigManager* manager);
CALI_FUNCTION void cali_ConfigManager_flush(cali_ConfigManager* manager);
CALI_FUNCTION void cali_SHROUD_memory_destructor(cali_SHROUD_capsule_data* capsule);

/* Not Caliper's: the C++ class rests on these. Results go to a sink, one text at a time. */
typedef struct {
  void (*take)(void* context, const char* text);
  void* context;
} cali_jobcard_sink;
typedef struct cali_jobcard_channel cali_jobcard_channel;

/* Gives the words that it does not know to `extra`, each followed by its value. */
CALI_FUNCTION void cali_jobcard_manager_add(cali_ConfigManager* manager, const char* config,
                                            cali_jobcard_sink extra);
CALI_FUNCTION void cali_jobcard_manager_load(cali_ConfigManager* manager, const char* path);
CALI_FUNCTION void cali_jobcard_manager_check(cali_ConfigManager* manager, const char* config,
                                              bool allow_extra, cali_jobcard_sink error);
/* Adds to the new manager `result`, with the defaults of `manager`, which also gets any error. */
CALI_FUNCTION void cali_jobcard_manager_parse(cali_ConfigManager* manager, const char* config,
                                              cali_ConfigManager* result);
/* Null past the last. A channel lives as long as its manager. */
CALI_FUNCTION cali_jobcard_channel* cali_jobcard_manager_channel(cali_ConfigManager* manager,
                                                                 size_t position);
CALI_FUNCTION const char* cali_jobcard_channel_name(cali_jobcard_channel* channel);
CALI_FUNCTION bool cali_jobcard_channel_is_active(cali_jobcard_channel* channel);
CALI_FUNCTION void cali_jobcard_channel_start(cali_jobcard_channel* channel);
CALI_FUNCTION void cali_jobcard_channel_stop(cali_jobcard_channel* channel);
CALI_FUNCTION void cali_jobcard_channel_flush(cali_jobcard_channel* channel);
CALI_FUNCTION void cali_jobcard_list_reports(cali_jobcard_sink names);
CALI_FUNCTION void cali_jobcard_describe_report(const char* name, bool with_options, cali_jobcard_sink text);

#endif
