
#include <algorithm>
#include <set>

#include "findings/gpus.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/word_set.hpp"

namespace jobcard::rules {
namespace {

/// The ranks that were there at one time: halfway through the longest life among them.
std::set<std::int64_t> simultaneous_ranks(const std::vector<const ProcessRecord*>& users) {
  double longest_s = 0;
  Figure halfway_s;
  for (const ProcessRecord* user : users) {
    const double start_s = to_seconds(user->start_us.value_or(0));
    const double life_s = to_seconds(user->time_us.value_or(0)) - start_s;
    if (!user->rank || life_s <= longest_s) continue;
    longest_s = life_s;
    halfway_s = start_s + life_s / 2;
  }
  std::set<std::int64_t> ranks;
  for (const ProcessRecord* user : users) {
    if (user->rank && as_seconds(user->start_us) < halfway_s && halfway_s < as_seconds(user->time_us))
      ranks.insert(*user->rank);
  }
  return ranks;
}

struct Crowding {
  const GpuSummary* shared = nullptr;  ///< The most crowded.
  std::vector<std::int64_t> ranks;     ///< On that.
  std::vector<GpuPlace> idle;
  std::set<std::int64_t> all_ranks;
};

Crowding find_crowding(const JobSummary& job, const GpuNode& node, const Thresholds& limits) {
  Crowding found;
  std::size_t used = 0;
  for (std::size_t at = 0; at < node.gpus.size(); ++at) {
    const GpuSummary& gpu = node.gpus[at];
    if (is_idle(job, gpu, limits)) found.idle.push_back(place_of(gpu));
    if (!is_used(job, gpu, limits)) continue;
    ++used;
    const std::set<std::int64_t> ranks = simultaneous_ranks(node.users[at]);
    found.all_ranks.insert(ranks.begin(), ranks.end());
    if (ranks.size() <= std::max<std::size_t>(found.ranks.size(), 1)) continue;
    found.shared = &gpu;
    found.ranks.assign(ranks.begin(), ranks.end());
  }
  // Ranks that each have a GPU often hold a little memory on the first one too.
  if (found.idle.empty() || found.all_ranks.size() <= used) found.shared = nullptr;
  return found;
}

std::string remedy_line(const JobSummary& job, const GpuNode& node, std::size_t ranks) {
  const Launcher launcher = launcher_of(job);
  const std::size_t gpus = node.gpus.size();
  if (launcher == Launcher::torchrun)
    return R"(torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count()))";
  if (launcher == Launcher::srun && ranks <= gpus) return "srun --gpus-per-task=1 ...";
  // Counting from 0 would reach GPUs that were hidden from the job.
  if (launcher == Launcher::none || node.gpus.back().figures.mean.index != std::ssize(node.gpus) - 1)
    return "";
  if (launcher == Launcher::srun) {
    std::string indexes;
    for (std::size_t index = 0; index < gpus; ++index) add_words(indexes, std::to_string(index));
    return "srun --gpu-bind=map_gpu:" + indexes + " ...";
  }
  return formatted(R"(mpirun ... sh -c '{}=$(({} % {})) exec "$0" "$@"' PROGRAM)",
                   visibility_variable(node.gpus.front()),
                   launcher == Launcher::hydra ? "MPI_LOCALRANKID" : "OMPI_COMM_WORLD_LOCAL_RANK", gpus);
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  if (shows_others_gpus(job)) return std::nullopt;
  Finding finding;
  double nodes = 0;
  for (const GpuNode& node : gpu_nodes(job)) {
    const Crowding found = find_crowding(job, node, limits);
    if (found.shared == nullptr) continue;
    finding.ranks.insert(finding.ranks.end(), found.ranks.begin(), found.ranks.end());
    finding.cost.gpu_s += static_cast<double>(found.idle.size()) * job.job.elapsed_s.value_or(0);
    if (++nodes > 1) continue;
    finding.evidence = formatted(
        "{} shared GPU {} while {} {} idle.", capitalised(list_numbers("rank", found.ranks)),
        place_of(*found.shared).index, name_gpus(job, found.idle), found.idle.size() == 1 ? "was" : "were");
    if (std::string line = remedy_line(job, node, found.all_ranks.size()); !line.empty())
      finding.paste = {std::move(line)};
  }
  if (nodes == 0) return std::nullopt;
  if (nodes > 1)
    finding.evidence += " It was the same on " + format_quantity(nodes - 1, "more node", "more nodes") + ".";
  finding.advice = std::string("Let each rank choose its GPU by its number on the node") +
                   (finding.paste.empty() ? "." : ":");
  std::ranges::sort(finding.ranks);
  finding.ranks.erase(std::ranges::unique(finding.ranks).begin(), finding.ranks.end());
  return finding;
}

}  // namespace

extern const Rule ranks_share_gpu{
    "ranks-share-gpu",
    Judges::behaviour,
    "idle-gpu,gpu-memory-full,gpu-far-from-cpus,mpi-imbalance,mpi-bound",
    "Ranks shared one GPU while another was idle",
    "A program takes the first GPU that it sees unless it chooses another, so ranks that all see all of a "
    "node's GPUs end up on the same one. Sharing is no fault while every GPU has work.\n"
    "The ranks are known by the memory that they hold on a GPU. In a container the driver may not tell whose "
    "that is, and idle-gpu is reported instead.",
    judge};

}  // namespace jobcard::rules
