#pragma once

#include <cstddef>

#include "segments/segment.hpp"

namespace jobcard {

/// Whether any collector was named when the program started. It may have gone since.
bool collectors_named();

/// Whether ticks must come from the kernel's clock. It reads a file, so keep the answer.
bool needs_kernel_clock();

/// `bytes` of zeros that start with a filled-in header, shared with every collector that listens.
/// Null if none does. It never waits, and leaves no descriptor open and errno unchanged.
/// Only pages that are touched take memory. A forked child inherits the mapping, and must not write to it.
SegmentHeader* share_segment(SegmentKind kind, std::size_t bytes);

}  // namespace jobcard
