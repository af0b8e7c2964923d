#pragma once
// Caliper's reports and options that we lack. They are no mistakes, so the rest of a configuration holds.

#include <algorithm>
#include <array>
#include <string_view>

namespace jobcard {

inline bool is_lacking_report(std::string_view word) {
  // clang-format off
  static constexpr auto reports = std::to_array<std::string_view>({
      "cuda-activity-profile", "cuda-activity-report", "event-trace", "hatchet-region-profile",
      "hatchet-sample-profile", "nvprof", "nvtx", "openmp-report", "rocm-activity-profile",
      "rocm-activity-report", "roctx", "runtime-profile", "sample-profile", "sample-report", "spot"});
  // clang-format on
  return std::ranges::find(reports, word) != reports.end();
}

inline bool is_lacking_option(std::string_view word) {
  // clang-format off
  static constexpr auto options = std::to_array<std::string_view>({
      "adiak.import_categories", "alloc.stats", "async_events", "comm.stats", "cross_query", "cuda.gputime",
      "io.bytes", "io.bytes.read", "io.bytes.written", "io.read.bandwidth", "io.write.bandwidth",
      "local_query", "loop.stats", "main_thread_only", "mem.bandwidth", "mem.highwatermark", "mem.pages",
      "mem.read.bandwidth", "mem.write.bandwidth", "mpi.message.count", "mpi.message.size", "node.order",
      "openmp.efficiency", "openmp.threads", "openmp.times", "output.format", "profile.cuda", "profile.hip",
      "profile.kokkos", "region.stats", "rocm.activity.stats", "rocm.alloc.stats", "rocm.gputime",
      "time.exclusive", "topdown.all", "topdown.toplevel", "umpire.allocators", "umpire.filter",
      "umpire.totals"});
  // clang-format on
  return std::ranges::find(options, word) != options.end();
}

}  // namespace jobcard
