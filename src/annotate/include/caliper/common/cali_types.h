/* Attributes: their ids, types and properties. */
#ifndef CALI_CALI_TYPES_H
#define CALI_CALI_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define CALI_LINKAGE extern "C"
#else
#define CALI_LINKAGE extern
#endif

/* A call through the linker's stub would be a good part of an idle region's cost. */
#if defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__) && !defined(__NVCOMPILER) && \
    !defined(__CUDACC__)
#define CALI_FUNCTION CALI_LINKAGE __attribute__((visibility("default"), noplt))
#else
#define CALI_FUNCTION CALI_LINKAGE __attribute__((visibility("default")))
#endif
#define CALI_VARIABLE CALI_LINKAGE __attribute__((visibility("default")))

typedef uint64_t cali_id_t;
#define CALI_INV_ID 0xFFFFFFFFFFFFFFFFULL

typedef enum {
  CALI_TYPE_INV,
  CALI_TYPE_USR,
  CALI_TYPE_INT,
  CALI_TYPE_UINT,
  CALI_TYPE_STRING,
  CALI_TYPE_ADDR,
  CALI_TYPE_DOUBLE,
  CALI_TYPE_BOOL,
  CALI_TYPE_TYPE,
  CALI_TYPE_PTR
} cali_attr_type;

/* NESTED makes values into regions, a LEVEL ranks them for the `level` option, GLOBAL makes a value part of
 * the run's metadata, and SCOPE_PROCESS shares one that is not nested among threads. The rest have no effect.
 */
typedef enum {
  CALI_ATTR_DEFAULT = 0,
  CALI_ATTR_ASVALUE = 1,
  CALI_ATTR_NOMERGE = 2,
  CALI_ATTR_SCOPE_PROCESS = 12,
  CALI_ATTR_SCOPE_THREAD = 20,
  CALI_ATTR_SCOPE_TASK = 24,
  CALI_ATTR_SKIP_EVENTS = 1 << 6,
  CALI_ATTR_HIDDEN = 1 << 7,
  CALI_ATTR_NESTED = 1 << 8,
  CALI_ATTR_GLOBAL = 1 << 9,
  CALI_ATTR_UNALIGNED = 1 << 10,
  CALI_ATTR_AGGREGATABLE = 1 << 11,
  CALI_ATTR_LEVEL_0 = 0,
  CALI_ATTR_LEVEL_1 = 1 << 16,
  CALI_ATTR_LEVEL_2 = 2 << 16,
  CALI_ATTR_LEVEL_3 = 3 << 16,
  CALI_ATTR_LEVEL_4 = 4 << 16,
  CALI_ATTR_LEVEL_5 = 5 << 16,
  CALI_ATTR_LEVEL_6 = 6 << 16,
  CALI_ATTR_LEVEL_7 = 7 << 16
} cali_attr_properties;

#define CALI_ATTR_SCOPE_MASK 60
#define CALI_ATTR_LEVEL_MASK (7 << 16)

#endif
