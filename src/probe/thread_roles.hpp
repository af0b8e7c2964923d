#pragma once

#include "segments/thread_segment.hpp"

namespace jobcard {

/// By the library that holds the thread's first function, or else the one that starts it.
ThreadRole role_of_new_thread(const void* routine, const void* creator, bool we_were_forked);

}  // namespace jobcard
