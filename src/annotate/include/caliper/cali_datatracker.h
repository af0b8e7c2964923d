/* Names for blocks of memory. They have no effect: only Caliper's memory service reads them. */
#ifndef CALI_CALI_DATATRACKER_H
#define CALI_CALI_DATATRACKER_H

#include "common/cali_types.h"

CALI_FUNCTION void cali_datatracker_track(const void* block, const char* label, size_t bytes);
CALI_FUNCTION void cali_datatracker_track_dimensional(const void* block, const char* label,
                                                      size_t element_bytes, const size_t* extents,
                                                      size_t extent_count);
CALI_FUNCTION void cali_datatracker_untrack(const void* block);

#define CALI_DATATRACKER_TRACK(block, bytes) cali_datatracker_track(block, #block, bytes)
#define CALI_DATATRACKER_TRACK_DIMENSIONAL(block, element_bytes, extents, extent_count) \
  cali_datatracker_track_dimensional(block, #block, element_bytes, extents, extent_count)
#define CALI_DATATRACKER_UNTRACK(block) cali_datatracker_untrack(block)

#endif
