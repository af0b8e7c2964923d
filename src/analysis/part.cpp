#include "analysis/part.hpp"

#include <algorithm>
#include <map>

#include "analysis/nodes.hpp"
#include "analysis/stretches.hpp"

namespace jobcard {
namespace {

/// All of one name on one node. `time_us` is their length together.
struct PartSum {
  PartRecord total;
  Reading last_us;
  int count = 0;
  bool ended = true;

  void add(const PartRecord& part) {
    for (const auto counter :
         {&PartRecord::cpu_us, &PartRecord::user_us, &PartRecord::read_bytes, &PartRecord::written_bytes,
          &PartRecord::oom_kills, &PartRecord::own_cpu_us, &PartRecord::mpi_us, &PartRecord::rank_us}) {
      add_known(total.*counter, part.*counter);
    }
    add_known(total.time_us, part.time_us.value_or(0) - part.start_us.value_or(0));
    total.memory_peak_bytes = std::max(total.memory_peak_bytes, part.memory_peak_bytes);
    total.start_us = std::min(total.start_us.value_or(INT64_MAX), part.start_us.value_or(0));
    last_us = std::max(last_us, part.time_us);
    ended = ended && part.ended;
    ++count;
  }
};

bool is_kind(const PartRecord& part, PartKind kind) { return part.kind == static_cast<std::int64_t>(kind); }

JobRecord totals_of(const PartRecord& part, const Snapshot& snapshot, PartKind kind) {
  JobRecord job;
  job.time_us = part.time_us;
  job.cpu_us = part.cpu_us;
  job.user_us = part.user_us;
  if (part.cpu_us && part.user_us) job.system_us = *part.cpu_us - *part.user_us;
  job.memory_peak_bytes = part.memory_peak_bytes;
  job.read_bytes = part.read_bytes;
  job.written_bytes = part.written_bytes;
  job.oom_kills = part.oom_kills;
  const auto tree = static_cast<std::int64_t>(UsageSource::process_tree);
  job.cpu_source = kind == PartKind::step ? tree : snapshot.job.cpu_source;
  job.memory_source = kind == PartKind::step ? tree : snapshot.job.memory_source;
  job.peak_method = static_cast<std::int64_t>(PeakMethod::sampled);
  job.processes_seen = std::ssize(snapshot.processes);
  job.threads_seen = std::ssize(snapshot.threads);
  job.own_cpu_us = part.own_cpu_us;
  job.mpi_us = part.mpi_us;
  job.rank_us = part.rank_us;
  job.own_memory_bytes = snapshot.job.own_memory_bytes;
  return job;
}

void drop_rows_outside(Snapshot& snapshot, const Selection& selection, const PartSum& sum) {
  const auto is_outside = [&](const auto& row) {
    if (selection.kind == PartKind::step) return row.step != selection.name;
    // A command's own processes all started after it did; start times come in ticks.
    if (selection.kind == PartKind::command)
      return row.start_us < *sum.total.start_us - 20 * millisecond_us || row.start_us > sum.last_us;
    return std::none_of(snapshot.parts.begin(), snapshot.parts.end(), [&](const PartRecord& part) {
      return row.start_us < part.time_us && row.time_us > part.start_us;
    });
  };
  std::erase_if(snapshot.processes, is_outside);
  std::erase_if(snapshot.threads, is_outside);
  // Profiles are of whole lives, which say nothing of a mark.
  Snapshot::for_each_profile([&](auto list) {
    std::erase_if(snapshot.*list,
                  [&](const auto& row) { return selection.kind == PartKind::mark || is_outside(row); });
  });
  if (selection.kind == PartKind::mark) {
    for (ThreadRecord& thread : snapshot.threads) thread.openmp_work_us.reset();
    for (ProcessRecord& process : snapshot.processes)
      process.openmp_work_us = process.openmp_teams_us = std::nullopt;
  }
}

/// A step that fell between two samples has no row, but its ranks have left their counts.
void add_unsampled_step(Snapshot& snapshot, const std::string& step) {
  PartRecord part;
  for (const RankRecord& rank : snapshot.ranks) {
    if (rank.step != step) continue;
    part.start_us = std::min(part.start_us.value_or(INT64_MAX), rank.start_us.value_or(0));
    part.time_us = std::max(part.time_us, rank.time_us);
  }
  part.ended = 1;
  if (part.start_us) snapshot.parts.push_back(part);
}

}  // namespace

bool narrow(Snapshot& snapshot, const Selection& selection) {
  RunRecord& run = snapshot.run;
  if (selection.kind == PartKind::step && !run.joined_us) {
    select_hardware(snapshot, {});
    return (run.step.empty() ? "batch" : run.step) == selection.name;
  }
  PartSum sum;
  std::erase_if(snapshot.parts, [&](const PartRecord& part) {
    return !is_kind(part, selection.kind) || part.name != selection.name;
  });
  if (snapshot.parts.empty() && selection.kind == PartKind::step)
    add_unsampled_step(snapshot, selection.name);
  for (const PartRecord& part : snapshot.parts) sum.add(part);
  if (sum.count == 0) return false;

  drop_rows_outside(snapshot, selection, sum);
  select_hardware(snapshot, snapshot.parts);
  TimelineSum timeline(sum.count == 1 ? *sum.total.time_us : 0);
  timeline.add(snapshot.timeline, -*sum.total.start_us);
  snapshot.timeline = timeline.points();
  snapshot.job = totals_of(sum.total, snapshot, selection.kind);
  snapshot.job_levels = {};
  snapshot.parts.clear();

  // A part that ended before the job did has nothing of the job's fate.
  if (sum.ended && (!ending_us(run) || sum.last_us < ending_us(run))) {
    run.terminated_us = run.signal = std::nullopt;
    run.exit_code = selection.kind == PartKind::step ? std::nullopt : Reading(0);
  }
  if (sum.ended || run.end_us) run.end_us = sum.total.time_us;
  if (run.start_unix_us) *run.start_unix_us += *sum.total.start_us;
  // A step's figures run from its start in each recording of it, as a whole job's do.
  run.joined_us = selection.kind == PartKind::step ? Reading(0) : std::nullopt;
  run.requested_time_us.reset();
  if (selection.kind == PartKind::step) run.nodes = run.job_gpus = std::nullopt;
  return true;
}

std::vector<JobSummary::Member> list_parts(const std::vector<Snapshot>& nodes, PartKind kind) {
  struct Row {
    JobSummary::Member member;
    std::int64_t start_us = INT64_MAX;
    bool ended = true;
  };
  std::map<std::string, Row> rows;
  for (const Snapshot& node : nodes) {
    std::map<std::string, PartSum> sums;
    for (const PartRecord& part : node.parts) {
      if (is_kind(part, kind)) sums[part.name].add(part);
    }
    for (const auto& [name, sum] : sums) {
      auto& [member, start_us, ended] = rows[name];
      member.id = name;
      member.elapsed_s = std::max(member.elapsed_s, as_seconds(sum.total.time_us));
      add_known(member.cpu_s, as_seconds(sum.total.cpu_us));
      add_known(member.cpus, node.run.requested_cpus);
      member.memory_peak_bytes = std::max(member.memory_peak_bytes, sum.total.memory_peak_bytes);
      member.efficiency.memory_percent = std::max(
          member.efficiency.memory_percent,
          percent_of(as_figure(sum.total.memory_peak_bytes), as_figure(node.run.requested_memory_bytes)));
      start_us = std::min(start_us, sum.total.start_us.value_or(0));
      ended = ended && (sum.ended || ending_us(node.run));
    }
  }
  std::multimap<std::int64_t, JobSummary::Member> by_start;
  for (auto& [name, row] : rows) {
    row.member.state = row.ended ? "" : "RUNNING";
    row.member.efficiency.cpu_percent =
        percent_of(row.member.cpu_s, product(row.member.elapsed_s, as_figure(row.member.cpus)));
    by_start.emplace(row.start_us, std::move(row.member));
  }
  std::vector<JobSummary::Member> members;
  for (auto& [start_us, member] : by_start) members.push_back(std::move(member));
  return members;
}

}  // namespace jobcard
