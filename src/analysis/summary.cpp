#include "analysis/summary.hpp"

#include <algorithm>
#include <set>

#include "analysis/ending.hpp"
#include "model/cpu_set.hpp"
#include "model/scan.hpp"

namespace jobcard {
namespace {

Figure ratio(Figure part, Figure whole) {
  return part && whole > Figure(0) ? Figure(*part / *whole) : std::nullopt;
}

/// A launcher's name says little, so such a job is named after its busiest rank.
std::string name_of(const Snapshot& measured) {
  std::string_view command = measured.run.name;
  if (!list_contains("mpirun,mpiexec,orterun,prterun,srun", take_until(command, '.')))
    return measured.run.name;
  const ProcessRecord* busiest = nullptr;
  for (const ProcessRecord& process : measured.processes) {
    if (process.rank && (busiest == nullptr || process.cpu_us > busiest->cpu_us)) busiest = &process;
  }
  return busiest != nullptr ? busiest->name : measured.run.name;
}

Reading count_ranks(const Snapshot& measured) {
  std::set<std::int64_t> ranks;
  for (const ProcessRecord& process : measured.processes) {
    if (process.rank) ranks.insert(*process.rank);
  }
  return std::max(measured.run.ranks_wrapped, ranks.empty() ? Reading() : std::ssize(ranks));
}

Figure threads_per_core(const std::vector<CpuRecord>& cpus) {
  std::set<Reading> cores;
  for (const CpuRecord& cpu : cpus) cores.insert(cpu.core);
  if (cores.contains(std::nullopt) || cores.size() == cpus.size()) return std::nullopt;
  return static_cast<double>(cpus.size()) / static_cast<double>(cores.size());
}

JobSummary::Cpu summarise_cpu(const Snapshot& measured, Figure elapsed_s) {
  JobSummary::Cpu cpu;
  cpu.used_s = as_seconds(measured.job.cpu_us);
  cpu.mean_cpus = ratio(cpu.used_s, elapsed_s);
  if (const int count = CpuSet::parse(measured.run.cpus_available).count(); count > 0) cpu.available = count;
  cpu.available_percent = percent_of(cpu.mean_cpus, as_figure(cpu.available));
  const Reading judged_cpus = measured.run.requested_cpus ? measured.run.requested_cpus : cpu.available;
  cpu.cores = ratio(as_figure(judged_cpus), threads_per_core(measured.cpus));
  if (cpu.cores) cpu.cores = std::max(*cpu.cores, 1.0);
  cpu.core_percent = percent_of(cpu.mean_cpus, cpu.cores);
  return cpu;
}

std::vector<JobSummary::Stretch> summarise_timeline(const std::vector<TimelineRecord>& points) {
  std::vector<JobSummary::Stretch> stretches;
  std::int64_t time_us = 0;
  std::int64_t cpu_us = 0;
  for (const TimelineRecord& point : points) {
    if (point.time_us <= Reading(time_us)) continue;
    const Reading used_us = point.cpu_us ? Reading(*point.cpu_us - cpu_us) : std::nullopt;
    stretches.push_back({to_seconds(*point.time_us),
                         ratio(as_figure(used_us), as_figure(*point.time_us - time_us)),
                         point.memory_peak_bytes});
    time_us = *point.time_us;
    cpu_us = point.cpu_us.value_or(cpu_us);
  }
  return stretches;
}

template <class Record>
void sort_by_serial(std::vector<Record>& rows) {
  std::sort(rows.begin(), rows.end(),
            [](const Record& left, const Record& right) { return left.serial < right.serial; });
}

}  // namespace

Figure percent_of(Figure part, Figure whole) {
  const Figure share = ratio(part, whole);
  return share ? Figure(100 * *share) : std::nullopt;
}

JobSummary summarise(Recording recording, bool running) {
  JobSummary summary;
  Ending ending = judge_ending(recording, running);
  summary.measured = std::move(recording.snapshot);
  Snapshot& measured = summary.measured;
  sort_by_serial(measured.processes);
  sort_by_serial(measured.threads);

  const RunRecord& run = measured.run;
  const Figure elapsed_s = as_seconds(run.end_us ? run.end_us : measured.job.time_us);
  summary.job = {name_of(measured), std::move(ending.state), elapsed_s, std::move(ending.partial_because),
                 count_ranks(measured)};
  summary.oom_kills = ending.oom_kills;
  summary.cpu = summarise_cpu(measured, elapsed_s);
  summary.efficiency = {
      percent_of(summary.cpu.mean_cpus, as_figure(run.requested_cpus)),
      percent_of(as_figure(measured.job.memory_peak_bytes), as_figure(run.requested_memory_bytes)),
      percent_of(elapsed_s, as_seconds(run.requested_time_us))};
  summary.own_cpu_percent = percent_of(as_seconds(measured.job.own_cpu_us), summary.cpu.used_s);
  summary.timeline = summarise_timeline(measured.timeline);
  return summary;
}

}  // namespace jobcard
