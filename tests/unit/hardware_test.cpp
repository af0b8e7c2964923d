// From readings to the job's GPUs and energy, with exact times.

#include <gmock/gmock.h>

#include "analysis/summary.hpp"
#include "collector/hardware_parts.hpp"

namespace jobcard {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Optional;

auto about(double value) { return Optional(DoubleNear(value, value / 1000)); }

GpuRecord die(const std::string& id, const std::string& package, bool selected, std::int64_t time_s) {
  GpuRecord gpu;
  gpu.id = gpu.address = id;
  gpu.package = package;
  gpu.package_devices = 2;
  gpu.index = 0;
  gpu.selected = selected ? 1 : 0;
  gpu.time_us = time_s * second_us;
  gpu.power_mw = 500'000;
  gpu.energy_mj = 77'000'000 + time_s * 500'000;
  gpu.utilization_millipercent = selected ? 80'000 : 10'000;
  return gpu;
}

TEST(JobGpus, APackageCountsOnceAndANeighboursDieOnlyInTheNodesTotal) {
  JobGpus gpus;
  MeterRecord meters;
  std::vector<JobGpus::Fresh> fresh;
  for (const std::int64_t time_s : {0, 4, 10}) {
    fresh =
        gpus.take_in({die("a", "1", true, time_s), die("b", "1", true, time_s), die("c", "2", false, time_s),
                      die("d", "2", true, time_s), die("e", "3", false, time_s)},
                     0, meters);
  }
  std::vector<std::tuple<Reading, Reading, Reading, Reading>> rows;
  rows.reserve(fresh.size());
  for (const auto& [gpu, length_us] : fresh)
    rows.emplace_back(gpu.index, gpu.power_mw, gpu.energy_mj, gpu.power_is_shared);
  EXPECT_EQ(rows, (decltype(rows){
                      {0, 250'000, 2'500'000, 0}, {1, 250'000, 2'500'000, 0}, {2, 500'000, 5'000'000, 1}}));
  EXPECT_EQ(std::tuple(meters.gpu_energy_mj, meters.all_gpu_energy_mj), std::tuple(10'000'000, 15'000'000));
  EXPECT_EQ(std::tuple(meters.gpu_busy_us, meters.gpu_span_us), std::tuple(24 * second_us, 30 * second_us));
}

TEST(JobGpus, TwoReadersOfOneDeviceCountOnceAndEitherMaySelectIt) {
  JobGpus gpus;
  MeterRecord meters;
  for (const std::int64_t time_s : {0, 10}) {
    GpuRecord of_rank = die("a", "", true, time_s);
    of_rank.serial = 1;
    of_rank.energy_mj = time_s * 500'000;
    EXPECT_EQ(gpus.take_in({die("a", "", false, time_s), of_rank}, 0, meters).size(), 1);
  }
  EXPECT_EQ(meters.gpu_energy_mj, 5'000'000);
}

TEST(JobGpus, AnEnergyCounterThatStandsStillGivesWayToPowerOrIsUnknown) {
  for (const Reading power_mw : {Reading(500'000), Reading()}) {
    JobGpus gpus;
    MeterRecord meters;
    for (const std::int64_t time_s : {0, 10}) {
      GpuRecord gpu = die("a", "", true, time_s);
      gpu.energy_mj = 77;
      gpu.power_mw = power_mw;
      gpus.take_in({gpu}, 0, meters);
    }
    EXPECT_EQ(meters.gpu_energy_mj, power_mw ? Reading(5'000'000) : std::nullopt);
  }
}

TEST(HardwareParts, AStepThatBeginsAndEndsBetweenLooksGetsItsOwnTime) {
  HardwareParts parts;
  PartRecord step;
  step.serial = 7;
  step.start_us = 1'250'000;
  for (std::int64_t time_s = 1; time_s <= 4; ++time_s) {
    Sample sample;
    sample.meters.time_us = sample.meters.span_us = time_s * second_us;
    sample.meters.node_energy_mj = time_s * 400'000;
    step.time_us = std::min<std::int64_t>(time_s * second_us, 3'500'000);
    if (time_s == 2 || time_s == 3) sample.parts = {&step};
    if (time_s == 4) sample.ended_parts = {step};
    parts.update(sample, {});
  }
  Snapshot snapshot;
  parts.add_to(snapshot);
  select_hardware(snapshot, {step});
  EXPECT_EQ(std::tuple(snapshot.meters.at(0).span_us, snapshot.meters.at(0).node_energy_mj),
            std::tuple(2'250'000, 900'000));
}

/// 100 s on a node of 64 hardware threads, all of them the job's and busy.
Recording metered_node(const std::string& id = "1") {
  Recording file;
  RunRecord& run = file.snapshot.run;
  run.id = id;
  run.cpus_available = "0-63";
  run.start_unix_us = 0;
  run.end_us = file.snapshot.job.time_us = 100 * second_us;
  MeterRecord& meters = file.snapshot.meters.emplace_back();
  meters.span_us = meters.energy_span_us = meters.gpu_energy_span_us = 100 * second_us;
  meters.node_cpus = 64;
  meters.node_busy_us = meters.job_cpu_us = 6400 * second_us;
  meters.energy_source = "meter";
  meters.gpu_energy_mj = meters.all_gpu_energy_mj = 30'000'000;
  return file;
}

EnergySummary energy_of(std::vector<Recording> files) { return summarise({std::move(files)})->energy; }

TEST(Energy, GpusAreAddedToProcessorsButNotToAMeterThatHoldsThem) {
  for (const auto& [counter, joules] : {std::pair{&MeterRecord::node_energy_mj, 50'000},
                                        {&MeterRecord::module_energy_mj, 50'000},
                                        {&MeterRecord::processor_energy_mj, 80'000}}) {
    Recording file = metered_node();
    file.snapshot.meters[0].*counter = 50'000'000;
    EXPECT_THAT(energy_of({file}).joules, about(joules));
    EXPECT_FALSE(energy_of({file}).is_estimate);
  }
  EXPECT_THAT(energy_of({metered_node()}).joules, about(30'000));
  EXPECT_EQ(energy_of({metered_node()}).scope, "GPUs only");
}

TEST(Energy, AQuarterOfABusyNodeIsAnEstimateWithoutTheNeighboursGpus) {
  Recording file = metered_node();
  file.snapshot.run.job_id = "7";
  file.snapshot.run.requested_cpus = 16;
  MeterRecord& meters = file.snapshot.meters[0];
  meters.job_cpu_us = 1600 * second_us;
  meters.node_energy_mj = 130'000'000;
  meters.all_gpu_energy_mj = 90'000'000;
  EXPECT_THAT(energy_of({file}).joules, about(30'000 + 40'000 / 4.0));
  EXPECT_THAT(energy_of({file}).estimated_because, HasSubstr("shared node"));
}

TEST(Energy, AGapInTheMeterIsFilledAndSaidAndASilentMeterIsUnknown) {
  Recording file = metered_node();
  MeterRecord& meters = file.snapshot.meters[0];
  meters.gpu_energy_mj = meters.all_gpu_energy_mj = std::nullopt;
  meters.node_energy_mj = 20'000'000;
  meters.energy_span_us = 50 * second_us;
  EXPECT_THAT(energy_of({file}).joules, about(40'000));
  EXPECT_TRUE(energy_of({file}).is_estimate);
  meters.node_energy_mj = meters.energy_span_us = 0;
  EXPECT_FALSE(energy_of({file}).joules);
}

TEST(Energy, ADriverThatWasSilentDoesNotCountAsNoPower) {
  Recording file = metered_node();
  file.snapshot.meters[0].gpu_energy_span_us = 25 * second_us;
  EXPECT_THAT(energy_of({file}).joules, about(120'000));
  EXPECT_TRUE(energy_of({file}).is_estimate);
  EXPECT_THAT(summarise({{file}})->hardware.meters.all_gpu_power_w, about(1200));
}

TEST(Energy, HalfTheHardwareThreadsAreAWholeNodeOnlyIfSlurmCountsCores) {
  for (const std::int64_t cores : {32, 64}) {
    Recording file = metered_node();
    file.snapshot.run.job_id = "7";
    file.snapshot.run.requested_cpus = 32;
    file.snapshot.meters[0].node_energy_mj = 50'000'000;
    for (std::int64_t cpu = 0; cpu < 64; ++cpu) file.snapshot.cpus.emplace_back().core = cpu % cores;
    EXPECT_EQ(energy_of({file}).is_estimate, cores == 64);
  }
}

TEST(Energy, ARecordingOfAPartOfTheJobSaysSo) {
  std::vector<Recording> files{metered_node("1"), metered_node("2")};
  files[1].snapshot.run.start_unix_us = 300 * second_us;
  EXPECT_EQ(energy_of(files).scope, "GPUs only, for only 50% of the time");
}

TEST(Energy, CommandsAtTheSameTimeShareOneMeter) {
  std::vector<Recording> files{metered_node("1"), metered_node("2")};
  for (Recording& file : files) {
    file.snapshot.meters[0].node_energy_mj = 50'000'000;
    file.snapshot.meters[0].job_cpu_us = 3200 * second_us;
    file.snapshot.meters[0].gpu_energy_mj = file.snapshot.meters[0].all_gpu_energy_mj = std::nullopt;
  }
  EXPECT_THAT(energy_of(files).joules, about(50'000));
  files[1].snapshot.run.start_unix_us = 200 * second_us;
  EXPECT_THAT(summarise({files})->hardware.meters.node_joules, about(100'000));
}

}  // namespace
}  // namespace jobcard
