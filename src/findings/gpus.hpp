#pragma once
// What the rules on GPUs share.

#include <span>
#include <string>
#include <vector>

#include "analysis/summary.hpp"
#include "findings/thresholds.hpp"

namespace jobcard {

struct GpuPlace {
  std::string_view node;
  std::int64_t index;
};

inline GpuPlace place_of(const GpuSummary& gpu) { return {gpu.node, gpu.figures.mean.index.value_or(0)}; }

/// "GPUs 1-3", "GPU 0 on node1 and 7 more on 3 other nodes". They are in the order of node and index.
std::string name_gpus(const JobSummary& job, std::span<const GpuPlace> gpus);

inline Figure as_percent(Reading millipercent) { return ratio(as_figure(millipercent), 1000); }

/// Unknown unless the GPU was watched for most of the run.
Figure busy_percent(const JobSummary& job, const GpuSummary& gpu);
bool is_idle(const JobSummary& job, const GpuSummary& gpu, const Thresholds& limits);
bool is_used(const JobSummary& job, const GpuSummary& gpu, const Thresholds& limits);

/// A step or a mark is shown all the GPUs of its job, whether they were meant for it or not.
bool shows_others_gpus(const JobSummary& job);

struct GpuNode {
  const Snapshot* node;
  std::span<const GpuSummary> gpus;
  /// For each of those, the job's processes that held memory on it.
  std::vector<std::vector<const ProcessRecord*>> users{};
};
/// The recorded nodes that have GPUs.
std::vector<GpuNode> gpu_nodes(const JobSummary& job);

/// The variable that hides the GPUs of this one's vendor.
std::string_view visibility_variable(const GpuSummary& gpu);

}  // namespace jobcard
