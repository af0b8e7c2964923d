#include "annotate/this_thread.hpp"
#pragma GCC visibility push(default)
#include <caliper/cali.h>
#pragma GCC visibility pop

void cali_begin_region(const char* name) {
  jobcard::this_thread().regions.begin(jobcard::RegionKind::region, name);
}
void cali_end_region(const char* name) {
  jobcard::this_thread().regions.end(jobcard::RegionKind::region, name);
}
