#pragma once

#include <random>
#include <string>

#include "model/catalogue.hpp"
#include "recording/recorder.hpp"

namespace jobcard {

/// Records a job of busy single-threaded ranks, the costliest kind to store, without waiting for it.
/// Every counter grows by a random amount, so that compression has no easy time.
class InventedJob {
 public:
  InventedJob(std::size_t ranks, std::int64_t nodes, std::size_t gpus = 0,
              RunRecord described = described_run(), std::size_t threads_per_rank = 1)
      : run(std::move(described)),
        cpus_(ranks * threads_per_rank),
        processes_(ranks),
        threads_(ranks * threads_per_rank),
        recorder_(run, gaps_, nodes, [this](std::string_view more, bool /*durable*/) { bytes += more; }) {
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      const auto number = static_cast<std::int64_t>(rank);
      ProcessRecord& process = processes_[rank];
      process.serial = number + 1;
      process.pid = 1000 + 3 * static_cast<std::int64_t>(rank * threads_per_rank);
      process.name = "solver";
      process.cpus_allowed = std::to_string(rank * threads_per_rank);
      sample.processes.push_back(&process);
      for (std::size_t thread = 0; thread < threads_per_rank; ++thread) add_thread(process);
      RankRecord& mpi_rank = sample.ranks.emplace_back();
      mpi_rank.serial = number + 1;
      mpi_rank.rank = number;
      mpi_rank.size = static_cast<std::int64_t>(ranks);
      mpi_rank.start_us = 0;
    }
    for (std::size_t index = 0; index < gpus; ++index) {
      GpuRecord& gpu = sample.gpus.emplace_back();
      gpu.serial = gpu.index = static_cast<std::int64_t>(index);
      gpu.id = "GPU-" + std::to_string(index);
      gpu.memory_total_bytes = 2 * mebibyte;
    }
    sample.add_hardware = [this](Snapshot& snapshot) {
      snapshot.meters = {sample.meters};
      snapshot.gpus = {sample.gpus, sample.gpus, sample.gpus};
    };
    sample.changed_threads = sample.threads;
    sample.add_profiles = [this](Snapshot& snapshot) { add_profiles(snapshot); };
  }

  static RunRecord described_run() {
    RunRecord described;
    described.id = "20240405-134200-000000";
    described.name = "solver";
    described.node = "node1";
    described.cpus_available = "0-127";
    described.interval_us = second_us;
    return described;
  }

  void advance(std::int64_t seconds) {
    age_us += seconds * second_us;
    grow(sample.job, seconds);
    grow(sample.node, seconds);
    sample.job.cpu_us = age_us * std::ssize(threads_);
    for (CpuRecord& cpu : cpus_) grow(cpu, seconds);
    for (ProcessRecord& process : processes_) grow(process, seconds);
    for (ThreadRecord& thread : threads_) grow(thread, seconds);
    for (RankRecord& rank : sample.ranks) grow(rank, seconds);
    for (GpuRecord& gpu : sample.gpus) grow(gpu, seconds);
    grow(sample.meters, seconds);
    if (memory_bytes) sample.job.memory_bytes = sample.memory_peak_since_last_bytes = memory_bytes;
    recorder_.add(sample);
    sample.ended_threads.clear();
  }

  void finish() {
    run.end_us = age_us;
    run.exit_code = 0;
    last_summary = recorder_.finish(sample);
  }

  RunRecord run;
  Sample sample;
  std::string bytes;
  std::string last_summary;  ///< A recording of only that, once finished.
  std::int64_t age_us = 0;
  Reading memory_bytes;

 private:
  void add_thread(const ProcessRecord& process) {
    const std::size_t at = sample.threads.size();
    const auto number = static_cast<std::int64_t>(at);
    ThreadRecord& thread = threads_[at];
    cpus_[at].cpu = thread.last_cpu = number;
    thread.serial = number + 1;
    thread.process_serial = process.serial;
    thread.pid = process.pid;
    thread.tid = 1000 + 3 * number;
    thread.name = process.name;
    thread.cpus_allowed = std::to_string(at);
    sample.cpus.push_back(&cpus_[at]);
    sample.threads.push_back(&thread);
  }

  /// Each rank calls a function of its own, marks a region of its own and sends to six neighbours.
  void add_profiles(Snapshot& snapshot) {
    const auto noisy = [&] { return age_us / 1000 * static_cast<std::int64_t>(random_() % 1000); };
    snapshot.ranks = sample.ranks;
    for (const RankRecord& rank : sample.ranks) {
      const std::string name = "MPI_" + std::to_string(*rank.rank);
      snapshot.functions.push_back({age_us, 0, "", name, noisy(), noisy(), noisy(), 0});
      snapshot.regions.push_back(
          {age_us, 0, "", *rank.rank % 4, name, 1, noisy(), noisy(), noisy(), noisy()});
      for (std::int64_t step = 1; step <= std::min<std::int64_t>(6, *rank.size - 1); ++step)
        snapshot.traffic.push_back(
            {age_us, 0, "", rank.rank, (*rank.rank + step) % *rank.size, noisy(), noisy()});
    }
  }

  template <class Record>
  void grow(Record& record, std::int64_t seconds) {
    record.time_us = age_us;
    for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
      if (metric.over_time != Reduce::increase && metric.over_time != Reduce::level) continue;
      Reading& value = record.*metric.number;
      const auto noise = static_cast<std::int64_t>(random_() % 1000);
      value = metric.over_time == Reduce::level ? mebibyte + noise : value.value_or(0) + noise * seconds;
    }
  }

  std::minstd_rand random_{1};  // NOLINT(cert-msc*,bugprone-random-*): the same job every time.
  std::vector<GapRecord> gaps_;
  std::vector<CpuRecord> cpus_;
  std::vector<ProcessRecord> processes_;
  std::vector<ThreadRecord> threads_;
  Recorder recorder_;
};

}  // namespace jobcard
