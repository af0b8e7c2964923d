#include "findings/gpus.hpp"

#include <algorithm>
#include <unordered_map>

#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/scan.hpp"

namespace jobcard {
namespace {

void find_users(GpuNode& node) {
  std::unordered_map<Reading, const ProcessRecord*> by_pid;
  for (const ProcessRecord& process : node.node->processes) by_pid[process.pid] = &process;
  for (const GpuSummary& gpu : node.gpus) {
    std::vector<const ProcessRecord*>& users = node.users.emplace_back();
    for (std::string_view pids = gpu.figures.mean.pids; !pids.empty();) {
      const auto found = by_pid.find(parse_integer(take_until(pids, ',')));
      if (found != by_pid.end()) users.push_back(found->second);
    }
  }
}

}  // namespace

std::string name_gpus(const JobSummary& job, std::span<const GpuPlace> gpus) {
  std::vector<std::int64_t> on_first;
  double other_nodes = 0;
  for (std::size_t at = 0; at < gpus.size(); ++at) {
    if (gpus[at].node == gpus.front().node) on_first.push_back(gpus[at].index);
    if (at > 0 && gpus[at].node != gpus[at - 1].node) ++other_nodes;
  }
  std::ranges::sort(on_first);
  std::string first = list_numbers("GPU", on_first) + on_node(job, gpus.front().node);
  if (other_nodes == 0) return first;
  return formatted("{} and {} more on {}", first, gpus.size() - on_first.size(),
                   format_quantity(other_nodes, "other node", "other nodes"));
}

Figure busy_percent(const JobSummary& job, const GpuSummary& gpu) {
  if (ratio(as_seconds(gpu.figures.mean.span_us), job.job.elapsed_s) < Figure(0.6)) return std::nullopt;
  return as_percent(gpu.figures.mean.utilization_millipercent);
}

bool is_idle(const JobSummary& job, const GpuSummary& gpu, const Thresholds& limits) {
  const Figure percent = busy_percent(job, gpu);
  return percent && *percent < limits.idle_gpu_percent;
}

bool is_used(const JobSummary& job, const GpuSummary& gpu, const Thresholds& limits) {
  return busy_percent(job, gpu) >= Figure(limits.idle_gpu_percent);
}

bool shows_others_gpus(const JobSummary& job) {
  const RunRecord& run = job.measured.run;
  return !job.job.mark.empty() || (run.joined_us && job.job.id.contains('.'));
}

std::vector<GpuNode> gpu_nodes(const JobSummary& job) {
  std::vector<GpuNode> nodes;
  std::span<const GpuSummary> rest = job.hardware.gpus;
  for (const Snapshot& node : job.nodes) {
    const std::size_t count = std::min(node.gpus.values.size(), rest.size());
    if (count == 0) continue;
    nodes.push_back({&node, rest.first(count)});
    find_users(nodes.back());
    rest = rest.subspan(count);
  }
  return nodes;
}

std::string_view visibility_variable(const GpuSummary& gpu) {
  const std::string& source = gpu.figures.mean.source;
  if (source == "NVML") return "CUDA_VISIBLE_DEVICES";
  return source.starts_with("amdgpu") ? "HIP_VISIBLE_DEVICES" : "ZE_AFFINITY_MASK";
}

}  // namespace jobcard
