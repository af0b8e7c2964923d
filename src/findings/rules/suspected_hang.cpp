
#include <algorithm>
#include <map>

#include "analysis/stall.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard::rules {
namespace {

/// Ranks that were in the same call and region.
struct Group {
  std::string_view call;
  std::string_view region;
  std::string_view node;  ///< Empty if they are on several.
  std::vector<std::int64_t> ranks{};
};

/// Those outside MPI first, since the others wait for them, and then the smallest.
std::vector<Group> group_ranks(const JobSummary& job) {
  std::map<std::pair<std::string_view, std::string_view>, Group> by_place;
  for (const Snapshot& node : job.nodes) {
    for (const RankRecord& rank : node.ranks) {
      if (!rank.stall_start_unix_us || rank.stall_start_unix_us != node.run.stall_start_unix_us) continue;
      Group& group = by_place
                         .try_emplace({rank.stall_call, rank.stall_region},
                                      Group{rank.stall_call, rank.stall_region, node.run.node})
                         .first->second;
      if (group.node != node.run.node) group.node = {};
      group.ranks.push_back(rank.rank.value_or(0));
    }
  }
  std::vector<Group> groups;
  for (auto& [place, group] : by_place) {
    std::ranges::sort(group.ranks);
    group.ranks.erase(std::ranges::unique(group.ranks).begin(), group.ranks.end());
    groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(groups, [](const Group& left, const Group& right) {
    return std::pair(!left.call.empty(), left.ranks.size()) <
           std::pair(!right.call.empty(), right.ranks.size());
  });
  return groups;
}

std::string describe(const JobSummary& job, const Group& group) {
  constexpr std::size_t longest_path = 40;
  std::string text = list_numbers("rank", group.ranks) + (group.node.empty() ? "" : on_node(job, group.node));
  text += group.call.empty() ? ": outside MPI" : ": in " + printable(group.call, longest_path);
  if (group.region.empty()) return text;
  // The innermost regions say most.
  const std::size_t cut = group.region.size() > longest_path
                              ? group.region.find('/', group.region.size() - longest_path)
                              : std::string_view::npos;
  return text + ", region " +
         (cut == std::string_view::npos ? printable(group.region, longest_path)
                                        : "..." + printable(group.region.substr(cut)));
}

std::string describe(const JobSummary& job, const std::vector<Group>& groups) {
  std::string text;
  std::size_t left_out = 0;
  for (std::size_t at = 0; at < groups.size(); ++at) {
    if (at < 2 || at + 1 == groups.size()) {
      text += " " + capitalised(describe(job, groups[at])) + ".";
    } else {
      left_out += groups[at].ranks.size();
    }
  }
  return left_out == 0 ? text : text + formatted(" {} more elsewhere.", left_out);
}

std::vector<std::int64_t> blame(const std::vector<Group>& groups) {
  if (groups.size() < 2) return {};
  std::vector<std::int64_t> outside;
  for (const Group& group : groups) {
    if (group.call.empty() && !groups.back().call.empty())
      outside.insert(outside.end(), group.ranks.begin(), group.ranks.end());
  }
  std::ranges::sort(outside);
  return outside.empty() && 2 * groups[0].ranks.size() <= groups[1].ranks.size() ? groups[0].ranks : outside;
}

std::string describe_gpus(const JobSummary& job) {
  Reading gpus;
  Reading power_mw;
  for (const Snapshot& node : job.nodes) {
    add_known(gpus, node.run.stall_gpus);
    power_mw = std::max(power_mw, node.run.stall_gpu_power_mw);
  }
  if (gpus <= Reading(0)) return "";
  return formatted(" {} stood at 100% and a flat {} W{}, as in a stuck collective.",
                   format_quantity(as_figure(gpus), "GPU", "GPUs"), power_mw.value_or(0) / 1000,
                   gpus == 1 ? "" : " or less");
}

/// Being killed is activity too, and Slurm allows it half a minute.
bool died_in(const Stall& stall, const JobSummary& job) {
  return job.job.state != "COMPLETED" && job.job.state != "RUNNING" &&
         stall.afterwards_us <= std::min(stall.length_us, 35 * second_us) + 3 * second_us;
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  constexpr double shortest_s = 2;
  constexpr double shortest_passing_s = 10;
  const std::optional<Stall> stall = find_stall(job.nodes);
  if (!stall || job.job.state == "SUSPENDED") return std::nullopt;
  const double length_s = to_seconds(stall->length_us);
  const bool was_ended = stall->was_ended;
  if (!was_ended && length_s < std::max(limits.least_s(limits.hang_s), shortest_s)) return std::nullopt;
  const std::vector<Group> groups = group_ranks(job);
  const std::string gpus = describe_gpus(job);
  const bool goes_on = !was_ended && job.job.state == "RUNNING" && stall->goes_on;
  const bool has_passed = !was_ended && !goes_on && !died_in(*stall, job);
  // A pause that ended by itself may have been meant, unless others were kept waiting.
  const bool ranks_waited = !groups.empty() && !groups.back().call.empty();
  if (has_passed && (!ranks_waited || length_s < shortest_passing_s)) return std::nullopt;

  Finding finding;
  const char* ending = has_passed ? "; then that passed" : " until it ended";
  if (goes_on) ending = " until now";
  if (was_ended) ending = " until --kill-on-hang ended it";
  finding.evidence = formatted("No progress for {}, from {} into the job{}.", format_duration(length_s),
                               format_duration(to_seconds(stall->start_us)), ending) +
                     describe(job, groups) + gpus;
  if (goes_on || was_ended) {
    finding.advice = goes_on ? "See where every thread is:" : "See where every thread was:";
    finding.paste = {formatted("jobcard stacks {}{}", was_ended ? "--stored " : "", target_of(job))};
  } else {
    finding.advice = "To have the stacks stored and the job ended next time, put this before its command:";
    finding.paste = {"jobcard run --kill-on-hang 10min --"};
  }
  // What a job that died of it had computed is lost too.
  const bool was_fatal = !has_passed && !goes_on && job.job.state != "COMPLETED";
  finding.cost =
      share_of_job(job, was_fatal ? 1 : std::min(ratio(length_s, job.job.elapsed_s).value_or(1), 1.0));
  finding.ranks = blame(groups);
  return finding;
}

}  // namespace

extern const Rule suspected_hang{
    "suspected-hang",
    Judges::ending,
    "idle-cores,idle-nodes,time-limit,time-unused,memory-unused,mpi-imbalance,mpi-bound,thread-imbalance,"
    "serial-phase,slow-node,idle-gpu,starved-gpu,io-bound,memory-bound,oversubscribed,threads-share-cpu,"
    "noisy-neighbour",
    "The job made no progress on any node",
    "No thread computed, no MPI call returned, no data moved and no GPU worked, on all nodes at once. Busy "
    "CPUs "
    "prove nothing: ranks spin while they wait in MPI or OpenMP, and a stuck collective holds a GPU at 100% "
    "and "
    "flat, low power. One rank that computes for long is progress, however many wait for it.\n"
    "Look first at ranks that are outside MPI, or in another call than the rest. 'jobcard stacks' shows "
    "their "
    "source lines. Common causes are a collective that some ranks skip, a message that nobody sends, a lock, "
    "and a file server that does not answer.",
    judge};

}  // namespace jobcard::rules
