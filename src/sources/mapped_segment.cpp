#include "sources/mapped_segment.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "segments/mpi_segment.hpp"
#include "segments/thread_segment.hpp"

namespace jobcard {

std::int64_t SegmentClock::length_ns(std::int64_t ticks) const {
  constexpr double longest_ns = 1e16;
  return static_cast<std::int64_t>(
      std::clamp(static_cast<double>(ticks) * (ticks_are_ns ? 1 : ns_per_tick), 0.0, longest_ns));
}

std::int64_t SegmentClock::length_us(double ticks) const {
  return length_ns(static_cast<std::int64_t>(std::clamp(ticks / 1000, 0.0, 1e18)));
}

std::int64_t SegmentClock::monotonic_ns(std::int64_t ticks) const {
  return now.monotonic_ns - length_ns(ticks_at(now) - std::max<std::int64_t>(ticks, 0));
}

void MappedSegment::Unmap::operator()(std::byte* start) const { ::munmap(start, bytes); }

std::optional<MappedSegment> MappedSegment::map(const Descriptor& memory) {
  struct stat file{};
  const int seals = ::fcntl(memory.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || ::fstat(memory.get(), &file) != 0) return std::nullopt;
  const auto bytes = static_cast<std::size_t>(file.st_size);
  void* const start = bytes < sizeof(SegmentHeader)
                          ? MAP_FAILED
                          : ::mmap(nullptr, bytes, PROT_READ, MAP_SHARED, memory.get(), 0);
  if (start == MAP_FAILED) return std::nullopt;
  MappedSegment segment(start, bytes);
  const bool fits = segment.kind() == SegmentKind::regions ||
                    (segment.kind() == SegmentKind::mpi && bytes == sizeof(MpiSegment)) ||
                    (segment.kind() == SegmentKind::threads && bytes == sizeof(ThreadSegment));
  if (!fits || segment.header().version != segment_version) return std::nullopt;
  return segment;
}

}  // namespace jobcard
