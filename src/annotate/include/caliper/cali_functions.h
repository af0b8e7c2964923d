/* The C functions for marking. Programs include cali.h. Names are copied, and compared by content. */
#ifndef CALI_CALI_FUNCTIONS_H
#define CALI_CALI_FUNCTIONS_H

#include "caliper-config.h"
#include "common/cali_variant.h"

/* The library starts by itself; none of these is needed. */
CALI_FUNCTION void cali_init(void);
CALI_FUNCTION int cali_is_initialized(void);
CALI_FUNCTION const char* cali_caliper_version(void);

/* Caliper's own settings have no effect. Asking for one of its services draws a warning. */
CALI_FUNCTION void cali_config_set(const char* key, const char* value);
CALI_FUNCTION void cali_config_preset(const char* key, const char* value);
CALI_FUNCTION void cali_config_allow_read_env(int allow);

/* No effect: as in Caliper, this concerns its services and not the configured reports. */
CALI_FUNCTION void cali_flush(int options);
typedef enum { CALI_FLUSH_CLEAR_BUFFERS = 1 } cali_flush_opt;

/* An end without a name (null) ends the innermost region, whatever it is called. */
CALI_FUNCTION void cali_begin_region(const char* name);
CALI_FUNCTION void cali_end_region(const char* name);
CALI_FUNCTION void cali_begin_phase(const char* name);
CALI_FUNCTION void cali_end_phase(const char* name);
CALI_FUNCTION void cali_begin_comm_region(const char* name);
CALI_FUNCTION void cali_end_comm_region(const char* name);
CALI_FUNCTION const char* cali_get_current_region_or(const char* otherwise);

CALI_VARIABLE cali_id_t cali_region_attr_id;
CALI_VARIABLE cali_id_t cali_phase_attr_id;
CALI_VARIABLE cali_id_t cali_loop_attr_id;
/* All loops share one such attribute: an iteration belongs to the innermost loop. */
CALI_FUNCTION cali_id_t cali_make_loop_iteration_attribute(const char* loop_name);

/* An attribute that exists keeps its type and properties. CALI_INV_ID stands for none, and is ignored. */
CALI_FUNCTION cali_id_t cali_create_attribute(const char* name, cali_attr_type type, int properties);
CALI_FUNCTION cali_id_t cali_create_attribute_with_metadata(const char* name, cali_attr_type type,
                                                            int properties, int count,
                                                            const cali_id_t ignored_attributes[],
                                                            const cali_variant_t ignored_values[]);
CALI_FUNCTION cali_id_t cali_find_attribute(const char* name);
CALI_FUNCTION const char* cali_attribute_name(cali_id_t attribute);
CALI_FUNCTION cali_attr_type cali_attribute_type(cali_id_t attribute);
CALI_FUNCTION int cali_attribute_properties(cali_id_t attribute);

/* `begin` puts a value on top of the attribute's others, `set` replaces the top one, and `end` removes it. */
CALI_FUNCTION void cali_begin(cali_id_t attribute);
CALI_FUNCTION void cali_begin_int(cali_id_t attribute, int value);
CALI_FUNCTION void cali_begin_double(cali_id_t attribute, double value);
CALI_FUNCTION void cali_begin_string(cali_id_t attribute, const char* value);
CALI_FUNCTION void cali_set(cali_id_t attribute, const void* value, size_t size);
CALI_FUNCTION void cali_set_int(cali_id_t attribute, int value);
CALI_FUNCTION void cali_set_double(cali_id_t attribute, double value);
CALI_FUNCTION void cali_set_string(cali_id_t attribute, const char* value);
CALI_FUNCTION void cali_end(cali_id_t attribute);
/* A string stays valid until the attribute next changes. */
CALI_FUNCTION cali_variant_t cali_get(cali_id_t attribute);

CALI_FUNCTION void cali_begin_byname(const char* attribute);
CALI_FUNCTION void cali_begin_int_byname(const char* attribute, int value);
CALI_FUNCTION void cali_begin_double_byname(const char* attribute, double value);
CALI_FUNCTION void cali_begin_string_byname(const char* attribute, const char* value);
CALI_FUNCTION void cali_set_int_byname(const char* attribute, int value);
CALI_FUNCTION void cali_set_double_byname(const char* attribute, double value);
CALI_FUNCTION void cali_set_string_byname(const char* attribute, const char* value);
CALI_FUNCTION void cali_end_byname(const char* attribute);

CALI_FUNCTION void cali_set_global_int_byname(const char* attribute, int value);
CALI_FUNCTION void cali_set_global_uint_byname(const char* attribute, uint64_t value);
CALI_FUNCTION void cali_set_global_double_byname(const char* attribute, double value);
CALI_FUNCTION void cali_set_global_string_byname(const char* attribute, const char* value);

/* Not Caliper's: the C++ classes rest on these. */
CALI_FUNCTION uint32_t cali_jobcard_begin_scope(const char* name);
CALI_FUNCTION void cali_jobcard_end_scope(uint32_t begun);
CALI_FUNCTION void cali_jobcard_begin_value(cali_id_t attribute, cali_variant_t value);
CALI_FUNCTION void cali_jobcard_set_value(cali_id_t attribute, cali_variant_t value);
CALI_FUNCTION void cali_jobcard_begin_loop(const char* name);
CALI_FUNCTION void cali_jobcard_end_loop(void);
CALI_FUNCTION void cali_jobcard_begin_iteration(int number);
CALI_FUNCTION void cali_jobcard_end_iteration(void);

#endif
