#include "analysis/family.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/ending.hpp"
#include "scheduler/values.hpp"

namespace jobcard {
namespace {

using Member = JobSummary::Member;
using Measure = Figure (*)(const Member&);

bool has_run(const Member& member) { return member.elapsed_s && !is_unfinished(member.state); }

JobSummary::Range range_of(const std::vector<Member>& members, Measure measure) {
  std::vector<double> values;
  for (const Member& member : members) {
    if (has_run(member) && measure(member)) values.push_back(*measure(member));
  }
  if (values.empty()) return {};
  std::ranges::sort(values);
  return {values.front(), (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2, values.back()};
}

/// The furthest task on each side, if it is twice or half the median, and at least `least_gap` from it.
void find_outliers(JobSummary::Family& family, Measure measure, const JobSummary::Range& range,
                   double least_gap, const char* above, const char* below) {
  if (!range.median || std::count_if(family.members.begin(), family.members.end(), has_run) < 3) return;
  const auto add = [&](Figure extreme, const char* how) {
    const auto found = std::ranges::find_if(
        family.members, [&](const Member& member) { return has_run(member) && measure(member) == extreme; });
    if (std::abs(*extreme - *range.median) >= least_gap) family.outliers.emplace_back(found->id, how);
  };
  if (*range.maximum >= 2 * *range.median) add(range.maximum, above);
  if (*range.minimum <= *range.median / 2) add(range.minimum, below);
}

std::string state_of(const std::map<std::string, std::int64_t>& tasks_by_state) {
  const auto rank = [](const auto& entry) {
    const std::string& state = entry.first;
    return std::tuple(state == "RUNNING", is_unfinished(state), state != "COMPLETED", entry.second);
  };
  return std::ranges::max_element(
             tasks_by_state, [&](const auto& left, const auto& right) { return rank(left) < rank(right); })
      ->first;
}

}  // namespace

void FamilySum::add(const JobSummary& member) {
  JobSummary::Job& job = summary_.job;
  if (members_.empty()) {
    job.name = member.job.name;
    job.user = member.job.user;
    job.cluster = member.job.cluster;
  }
  const auto [position, is_new] = positions_.emplace(member.job.id, members_.size());
  if (is_new) members_.emplace_back();
  members_[position->second] = as_member(member);
  demands_.add(position->second, member.demands.front());

  add_known(summary_.cpu.used_s, member.cpu.used_s);
  add_known(summary_.cpu.unused_core_hours, member.cpu.unused_core_hours);
  if (member.energy.joules) {
    const Figure before_joules = summary_.energy.joules;
    const bool was_estimate = summary_.energy.is_estimate;
    summary_.energy = member.energy;
    add_known(summary_.energy.joules, before_joules);
    summary_.energy.is_estimate = summary_.energy.is_estimate || was_estimate;
  }
  if (member.cpu.used_s) summary_.cpu.source = member.cpu.source;
  if (member.efficiency.cpu_percent) {
    add_known(judged_cpu_s_, member.cpu.used_s);
    add_known(allocated_cpu_s_, product(member.job.elapsed_s, as_figure(member.requested.cpus)));
  }
  if (member.memory.peak_bytes > summary_.memory.peak_bytes) summary_.memory = member.memory;
  summary_.efficiency.memory_percent =
      std::max(summary_.efficiency.memory_percent, member.efficiency.memory_percent);
  summary_.efficiency.time_percent =
      std::max(summary_.efficiency.time_percent, member.efficiency.time_percent);
  job.elapsed_s = std::max(job.elapsed_s, member.job.elapsed_s);
  const bool is_array = member.job.id.contains('_');
  if (is_array) job.nodes = std::max(job.nodes, member.job.nodes);
  if (!is_array && is_new) add_known(job.nodes, member.job.nodes);
  if (member.job.start_unix_us)
    job.start_unix_us = std::min(job.start_unix_us.value_or(INT64_MAX), *member.job.start_unix_us);
  if (job.partial_because.empty() && !member.job.partial_because.empty()) {
    job.partial_because.push_back("in " + member.job.id + ", " + member.job.partial_because.front());
  }
}

JobSummary FamilySum::finish(const std::string& id) && {
  JobSummary::Family& family = summary_.family.emplace(JobSummary::Family{});
  summary_.memory.oom_kills.reset();  // Those of one task.
  family.members = std::move(members_);
  family.is_array = family.members.front().id.contains('_');
  for (const Member& member : family.members)
    family.tasks_by_state[member.state] += count_array_tasks(member.id).value_or(1);
  const Measure elapsed = [](const Member& member) { return member.elapsed_s; };
  const Measure cpu = [](const Member& member) { return member.efficiency.cpu_percent; };
  const Measure memory = [](const Member& member) { return member.efficiency.memory_percent; };
  family.elapsed_s = range_of(family.members, elapsed);
  family.cpu_percent = range_of(family.members, cpu);
  family.memory_percent = range_of(family.members, memory);
  family.time_percent =
      range_of(family.members, [](const Member& member) { return member.efficiency.time_percent; });
  if (family.is_array) {
    find_outliers(family, elapsed, family.elapsed_s, 5, "longest", "shortest");
    find_outliers(family, cpu, family.cpu_percent, 20, "busiest", "least busy");
    find_outliers(family, memory, family.memory_percent, 10, "most memory", "least memory");
  }
  summary_.demands = std::move(demands_).finish(id);
  summary_.job.id = id;
  summary_.job.state = state_of(family.tasks_by_state);
  summary_.efficiency.cpu_percent = percent_of(judged_cpu_s_, allocated_cpu_s_);
  return std::move(summary_);
}

}  // namespace jobcard
