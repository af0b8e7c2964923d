#include "analysis/recorded.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/nodes.hpp"
#include "analysis/part.hpp"
#include "model/cpu_set.hpp"
#include "model/launchers.hpp"
#include "model/word_set.hpp"
#include "segments/containers.hpp"

namespace jobcard {
namespace {

/// A launcher's name says little, so such a run is named after its busiest rank.
std::string name_of(const JobSummary& summary) {
  const std::string& command = summary.measured.run.name;
  const ProcessRecord* busiest = nullptr;
  for (const Snapshot& node : summary.nodes) {
    for (const ProcessRecord& process : node.processes) {
      if (process.rank && (busiest == nullptr || process.cpu_us > busiest->cpu_us)) busiest = &process;
    }
  }
  return busiest != nullptr && (command.empty() || is_launcher(command)) ? busiest->name : command;
}

Reading count_ranks(const JobSummary& summary) {
  std::set<std::int64_t> ranks;
  for (const Snapshot& node : summary.nodes) {
    for (const ProcessRecord& process : node.processes) {
      if (process.rank) ranks.insert(*process.rank);
    }
    for (const RankRecord& rank : node.ranks) ranks.insert(rank.rank.value_or(0));
  }
  return std::max(summary.measured.run.ranks_wrapped, ranks.empty() ? Reading() : std::ssize(ranks));
}

std::string source_name(Reading source) {
  return source == static_cast<std::int64_t>(UsageSource::cgroup) ? "cgroup" : "process tree";
}

void take_cpu(JobSummary& summary, bool running) {
  const JobRecord& job = summary.measured.job;
  JobSummary::Cpu& cpu = summary.cpu;
  cpu.used_s = as_seconds(job.cpu_us);
  cpu.user_s = as_seconds(job.user_us);
  cpu.system_s = as_seconds(job.system_us);
  if (cpu.used_s) cpu.source = source_name(job.cpu_source);
  for (const Snapshot& node : summary.nodes) {
    if (const int count = CpuSet::parse(node.run.cpus_available).count(); count > 0)
      add_known(cpu.available, count);
    // While a job runs, its nodes' files are up to ten seconds apart.
    add_known(cpu.mean_cpus, ratio(as_seconds(node.job.cpu_us),
                                   running ? as_seconds(elapsed_us(node)) : summary.job.elapsed_s));
  }
  cpu.cores = ratio(as_figure(summary.requested.cpus ? summary.requested.cpus : cpu.available),
                    threads_per_core(summary.nodes.front().cpus));
  if (cpu.cores) cpu.cores = std::max(*cpu.cores, 1.0);
  cpu.unknown_because = "no sample was recorded";
}

void take_memory(JobSummary& summary) {
  const JobRecord& job = summary.measured.job;
  JobSummary::Memory& memory = summary.memory;
  memory.unknown_because = job.cpu_us ? "too brief to sample" : "no sample was recorded";
  memory.peak_bytes = job.memory_peak_bytes;
  if (!memory.peak_bytes) return;
  memory.source = source_name(job.memory_source);
  switch (static_cast<PeakMethod>(job.peak_method.value_or(0))) {
    case PeakMethod::high_water_mark:
      memory.method = "high-water mark";
      if (percent_of(as_figure(summary.measured.job_levels.maximum.memory_bytes),
                     as_figure(memory.peak_bytes)) < Figure(80) &&
          memory.peak_bytes > Reading(16 * mebibyte)) {
        summary.notes.emplace_back(
            "The memory peak fell between samples, and is estimated from the kernel's high-water mark.");
      }
      break;
    case PeakMethod::sampled_with_tmpfs_estimate:
      memory.method = "sampled, with shared memory estimated";
      summary.notes.emplace_back(
          "Memory includes an estimate of the job's files in tmpfs and shared memory.");
      break;
    case PeakMethod::sum_of_commands:
      memory.method = "upper bound: peaks of commands added";
      summary.notes.emplace_back("Memory adds the peaks of commands that ran at the same time.");
      break;
    default:
      memory.method = "sampled";
  }
  memory.at_least = static_cast<double>(job.memory_at_most_bytes.value_or(0)) >
                    1.1 * static_cast<double>(*memory.peak_bytes) + 16e6;
  if (memory.at_least)
    summary.notes.emplace_back(
        "Memory is a lower bound: forked processes changed their shared pages faster than those could be "
        "counted.");
  for (const Snapshot& node : summary.nodes) {
    summary.efficiency.memory_percent = std::max(
        summary.efficiency.memory_percent,
        percent_of(as_figure(node.job.memory_peak_bytes), as_figure(node.run.requested_memory_bytes)));
  }
}

bool has_container(const JobSummary& summary) {
  const auto is_container = [](const std::string& name) {
    return is_container_runtime(name) || name == "bwrap" || name == "ch-run";
  };
  for (const Snapshot& node : summary.nodes) {
    for (const ProcessRecord& process : node.processes) {
      if (is_container(process.name)) return true;
    }
  }
  return is_container(summary.measured.run.name);
}

void take_profiles(JobSummary& summary, bool running) {
  MpiSummary& mpi = summary.mpi = summarise_mpi(summary.nodes, running);
  summary.openmp = summarise_openmp(summary.nodes);
  summary.regions = summarise_regions(summary.nodes);
  if (!mpi.percent && has_container(summary)) {
    mpi.unknown_because = "the probe is left out of a container that cannot load it";
  } else if (!mpi.percent && (summary.job.ranks > Reading(1) || is_launcher(summary.measured.run.name))) {
    mpi.unknown_because = "the ranks had no probe, or it saw no MPI_Init in a shared MPI library";
  }
  std::set<std::string> notes;
  if (!mpi.ranks.empty() && mpi.world_size > std::ssize(mpi.ranks))
    notes.insert("The MPI figures are of " + std::to_string(mpi.ranks.size()) + " of " +
                 std::to_string(*mpi.world_size) + " ranks.");
  for (const Snapshot& node : summary.nodes) {
    for (const auto& [source, cause] : node.gaps) {
      if (source == mpi_gap) notes.insert("MPI time is a lower bound: " + cause + ".");
      if (source == mpi_threads_gap)
        notes.insert("As " + cause + ", its share is that of the thread that was longest in MPI.");
      if (source == region_gap) notes.insert("Of the regions, " + cause + ".");
    }
  }
  summary.notes.insert(summary.notes.end(), notes.begin(), notes.end());
}

void take_hardware(JobSummary& summary) {
  summary.hardware = summarise_hardware(summary.nodes);
  summary.energy = summarise_energy(summary.nodes);
  summary.efficiency.gpu_percent = summary.hardware.meters.gpu_percent;
  std::set<std::string> notes;
  Figure all_power_w;
  double with_power = 0;
  for (const auto& [node, gpu] : summary.hardware.gpus) {
    add_words(summary.gpu.source, gpu.mean.source);
    summary.gpu.memory_peak_bytes = std::max(summary.gpu.memory_peak_bytes, gpu.maximum.memory_used_bytes);
    add_known(all_power_w, ratio(as_figure(gpu.mean.power_mw), 1000));
    with_power += gpu.mean.power_mw ? 1 : 0;
    if (gpu.mean.utilization_is_awake == 1)
      notes.insert("GPU use is an upper bound: the driver tells only when a GPU is awake.");
    if (gpu.mean.power_is_shared == 1)
      notes.insert("GPU power includes that of dies or slices in the same package which are not the job's.");
  }
  summary.gpu.power_w = ratio(all_power_w, with_power);
  for (const Snapshot& node : summary.nodes) {
    for (const auto& [source, cause] : node.gaps) {
      if (source == gpu_gap)
        notes.insert("GPU figures are missing: " + cause + (cause.ends_with('.') ? "" : "."));
    }
  }
  summary.notes.insert(summary.notes.end(), notes.begin(), notes.end());
}

}  // namespace

std::vector<JobSummary::Stretch> summarise_timeline(const std::vector<TimelineRecord>& points) {
  std::vector<JobSummary::Stretch> stretches;
  TimelineRecord before;
  for (const TimelineRecord& point : points) {
    if (point.time_us <= Reading(before.time_us.value_or(0))) continue;
    const auto growth = [&](Reading TimelineRecord::* counter) {
      const Reading now = point.*counter;
      return now ? Figure(*now - std::exchange(before.*counter, now).value_or(0)) : std::nullopt;
    };
    const Figure length_us = growth(&TimelineRecord::time_us);
    stretches.push_back(
        {to_seconds(*point.time_us), ratio(growth(&TimelineRecord::cpu_us), length_us),
         point.memory_peak_bytes,
         percent_of(growth(&TimelineRecord::mpi_us), growth(&TimelineRecord::rank_us)),
         percent_of(growth(&TimelineRecord::gpu_busy_us), growth(&TimelineRecord::gpu_span_us)),
         ratio(growth(&TimelineRecord::storage_wait_us), length_us)});
  }
  return stretches;
}

void take_recorded_figures(JobSummary& summary, bool running) {
  const RunRecord& run = summary.measured.run;
  JobSummary::Job& job = summary.job;
  job.id = run.job_id.empty() ? run.id : run.job_id;
  job.name = name_of(summary);
  job.cluster = run.cluster;
  job.start_unix_us = run.start_unix_us;
  job.elapsed_s = as_seconds(elapsed_us(summary.measured));
  job.nodes = std::max(run.nodes, Reading(std::ssize(summary.nodes)));
  if (job.nodes == 1) job.node_list = run.node;
  job.ranks = count_ranks(summary);
  summary.requested = {run.requested_cpus, run.job_gpus, run.requested_memory_bytes,
                       as_seconds(run.requested_time_us)};
  take_cpu(summary, running);
  take_memory(summary);
  take_profiles(summary, running);
  take_hardware(summary);
  summary.timeline = summarise_timeline(summary.measured.timeline);
  summary.steps = list_parts(summary.nodes, PartKind::step);
  summary.marks = list_parts(summary.nodes, PartKind::mark);
}

}  // namespace jobcard
