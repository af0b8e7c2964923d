/* A value of any attribute type. It points to a string, and does not own it. */
#ifndef CALI_CALI_VARIANT_H
#define CALI_CALI_VARIANT_H

#include <string.h>

#include "cali_types.h"

typedef struct {
  uint64_t type_and_size; /* The size in bytes is the upper half. */
  union {
    uint64_t v_uint;
    int64_t v_int;
    double v_double;
    bool v_bool;
    const void* unmanaged_const_ptr;
  } value;
} cali_variant_t;

CALI_FUNCTION cali_variant_t cali_make_variant(cali_attr_type type, const void* data, size_t size);
CALI_FUNCTION cali_variant_t cali_make_empty_variant(void);
CALI_FUNCTION cali_variant_t cali_make_variant_from_bool(bool value);
CALI_FUNCTION cali_variant_t cali_make_variant_from_int(int value);
CALI_FUNCTION cali_variant_t cali_make_variant_from_int64(int64_t value);
CALI_FUNCTION cali_variant_t cali_make_variant_from_uint(uint64_t value);
CALI_FUNCTION cali_variant_t cali_make_variant_from_double(double value);
CALI_FUNCTION cali_variant_t cali_make_variant_from_string(const char* value);

CALI_FUNCTION bool cali_variant_is_empty(cali_variant_t variant);
CALI_FUNCTION cali_attr_type cali_variant_get_type(cali_variant_t variant);
CALI_FUNCTION size_t cali_variant_get_size(cali_variant_t variant);
CALI_FUNCTION const void* cali_variant_get_data(const cali_variant_t* variant);

/* `ok` may be null. It tells whether the variant held a number. */
CALI_FUNCTION int cali_variant_to_int(cali_variant_t variant, bool* ok);
CALI_FUNCTION int64_t cali_variant_to_int64(cali_variant_t variant, bool* ok);
CALI_FUNCTION uint64_t cali_variant_to_uint(cali_variant_t variant, bool* ok);
CALI_FUNCTION double cali_variant_to_double(cali_variant_t variant, bool* ok);
CALI_FUNCTION bool cali_variant_to_bool(cali_variant_t variant, bool* ok);

#endif
