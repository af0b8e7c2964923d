#pragma once
// The process that reads GPUs. A driver may take seconds to start, hang or crash, and may show a process
// only the devices of its own cgroup. So the collector calls none, and asks one or more of these.

#include <sys/types.h>

#include <string>

#include "model/snapshot.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

/// A request is one of these letters and the job's pids. The answer is a snapshot with GPUs, gaps and the
/// reader's own cost. A reader that finds no GPU answers once, unasked, and ends.
inline constexpr char read_all_gpus = 'a';
inline constexpr char read_selected_gpus = 's';
inline constexpr std::size_t longest_gpu_message_bytes = 65536;

struct GpuReader {
  pid_t pid = 0;
  Descriptor socket;
};

/// It is the caller's child, and dies with it. With `in_slurm_job`, only what Slurm gave is selected.
GpuReader start_gpu_reader(const std::string& hardware_root, bool in_slurm_job);

/// Nothing if no answer comes by `deadline_us`, or the reader is gone.
std::optional<Snapshot> receive_from_gpu_reader(const Descriptor& socket, std::int64_t deadline_us);

}  // namespace jobcard
