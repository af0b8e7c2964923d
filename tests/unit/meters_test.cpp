#include <gtest/gtest.h>

#include "sources/counters/event_group.hpp"
#include "sources/counters/job_events.hpp"
#include "sources/meters/energy_counters.hpp"
#include "sources/meters/kinds.hpp"
#include "support.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t joule_uj = 1'000'000;

TEST(ScaledCounts, EachStretchIsScaledByItsOwnTurns) {
  ScaledCounts counts;
  counts.advance_to({2, 1000, 1000, {300, 30}});
  counts.advance_to({2, 2000, 1250, {400, 80}});
  EXPECT_DOUBLE_EQ(counts.count(0), 300 + 4 * 100);
  EXPECT_DOUBLE_EQ(counts.count(1), 30 + 4 * 50);
  EXPECT_EQ(counts.covered_ns(), 2000);
}

TEST(ScaledCounts, AStretchWithoutATurnWaitsForTheNext) {
  ScaledCounts counts;
  counts.advance_to({1, 1000, 0, {0}});
  EXPECT_EQ(counts.covered_ns(), 0);
  counts.advance_to({1, 2000, 500, {100}});
  EXPECT_DOUBLE_EQ(counts.count(0), 400);
  EXPECT_EQ(counts.covered_ns(), 2000);
}

class CoreEvents : public testing::Test {
 protected:
  using Weights = std::map<std::uint64_t, int>;

  void describe(const std::string& pmu, const std::string& event_bits, const std::string& cycles,
                const std::string& instructions) {
    const std::string folder = "/sys/bus/event_source/devices/" + pmu;
    tree.write(folder + "/type", "4\n");
    tree.write(folder + "/format/event", "config:" + event_bits + "\n");
    tree.write(folder + "/format/umask", "config:8-15\n");
    tree.write(folder + "/events/" + cycles, "event=0x3c\n");
    tree.write(folder + "/events/" + instructions, "event=0xc0\n");
  }

  Weights weights() {
    Weights by_config;
    const auto groups = find_job_events(tree.root());
    for (const JobEventGroup& group : *groups) {
      for (std::size_t index = 0; index < group.events.size(); ++index) {
        if (group.meanings[index].what == Counted::flop)
          by_config[group.events[index].config[0]] = group.meanings[index].weight;
      }
    }
    return by_config;
  }

  Weights on_x86(const std::string& identity) {
    describe("cpu", "0-7,32-35", "cpu-cycles", "instructions");
    tree.write("/sys/devices/system/cpu/modalias", "cpu:type:x86," + identity + ":feature:,0000\n");
    return weights();
  }

  Weights on_arm(const std::string& identity, int vector_bytes) {
    describe("armv8_pmuv3_0", "0-15", "cpu_cycles", "inst_retired");
    tree.write("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", identity + "\n");
    tree.write("/proc/sys/abi/sve_default_vector_length", std::to_string(vector_bytes) + "\n");
    return weights();
  }

  Tree tree;
};

TEST_F(CoreEvents, IntelWeighsEachWidthAndPrecisionByItsNumbers) {
  const Weights by_config = on_x86("ven0000fam0006mod008F");
  // The unit mask's bits are double and single precision for scalars, then for 128, 256 and 512 bits.
  for (int bit = 0; bit < 8; ++bit) {
    const int numbers = bit < 2 ? 1 : (64 << (bit / 2)) / (bit % 2 == 0 ? 64 : 32);
    int weight = 0;
    for (const auto& [config, factor] : by_config) weight += (config >> (8 + bit)) % 2 == 1 ? factor : 0;
    EXPECT_EQ(weight, numbers) << bit;
  }
  for (const auto& [config, factor] : by_config) EXPECT_EQ(config % 256, 0xc7);
}

TEST_F(CoreEvents, EachZenHasItsOwnMask) {
  EXPECT_EQ(on_x86("ven0002fam0017mod0031"), (Weights{{0xff03, 1}}));
  EXPECT_EQ(on_x86("ven0002fam0019mod0030"), (Weights{{0xff03, 1}}));
  EXPECT_EQ(on_x86("ven0002fam0019mod0011"), (Weights{{0x1f03, 1}}));
  EXPECT_EQ(on_x86("ven0002fam0019mod0090"), (Weights{{0x1f03, 1}}));
  EXPECT_EQ(on_x86("ven0002fam001Amod0002"), (Weights{{0x0f03, 1}}));
}

TEST_F(CoreEvents, HaswellAtomAndOpteronGiveNoOperations) {
  for (const char* identity : {"ven0000fam0006mod003F", "ven0000fam0006mod00AF", "ven0002fam0015mod0002"})
    EXPECT_EQ(on_x86(identity), Weights{}) << identity;
}

TEST_F(CoreEvents, ArmWeighsScalableOperationsByTheVectorLength) {
  EXPECT_EQ(on_arm("0x00000000410fd4f0", 16), (Weights{{0x80c1, 1}, {0x80c0, 1}}));
  EXPECT_EQ(on_arm("0x00000000461f0010", 64), (Weights{{0x80c1, 1}, {0x80c0, 4}}));
  EXPECT_EQ(on_arm("0x00000000413fd0c1", 16), Weights{});
}

TEST_F(CoreEvents, AValueIsSpreadOverItsBitsOrRefused) {
  describe("cpu", "0-7,32-35", "cpu-cycles", "instructions");
  const Pmu pmu(tree.root(), "cpu");
  EXPECT_EQ(pmu.encode("event=0x1c7,umask=56").value_or(PerfEvent{}).config[0], 0x1000038c7U);
  EXPECT_FALSE(pmu.encode("event=0x1c7,umask=0x100"));
  EXPECT_FALSE(pmu.encode("event=1,unknown=1"));
}

TEST(EnergyBetween, AGapIsTrustedOnlyIfNoWholeTurnFits) {
  const EnergyCounter package{{}, 262'000 * joule_uj};
  EXPECT_EQ(energy_between(package, 261'000 * joule_uj, 20'000 * joule_uj, 100 * second_us),
            21'000 * joule_uj);
  EXPECT_EQ(energy_between(package, 1000 * joule_uj, 20'000 * joule_uj, 1000 * second_us), std::nullopt);
}

TEST(CpuClock, ManyCpusAreReadInTurnAndWeighedByTheirBusyTime) {
  Tree tree;
  std::vector<CpuRecord> times(256);
  std::vector<const CpuRecord*> cpus;
  for (int cpu = 0; cpu < 256; ++cpu) {
    tree.write(
        "/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/cpufreq/scaling_cur_freq",
        std::array{"3000000\n", "2000000\n", "800000\n", "800000\n"}.at(static_cast<std::size_t>(cpu / 64)));
    cpus.push_back(&times[static_cast<std::size_t>(cpu)]);
  }
  const FoundMeter clock = find_cpu_clock(tree.root());
  const auto read_at = [&](std::int64_t second) {
    for (std::int64_t cpu = 0; cpu < 256; ++cpu) {
      CpuRecord& record = times[static_cast<std::size_t>(cpu)];
      record.cpu = cpu;
      record.user_us = cpu < 128 ? second * second_us / (cpu < 64 ? 1 : 4) : 0;
    }
    MeterRecord record;
    clock.meter->read(record, {second * second_us, cpus});
    return record;
  };
  read_at(0);
  EXPECT_LE(read_at(1).clock_span_us, 4 * second_us);
  for (std::int64_t second = 2; second < 200; ++second) read_at(second);
  const MeterRecord before = read_at(200);
  const MeterRecord after = read_at(201);
  EXPECT_EQ(after.clock_span_us.value_or(0) - before.clock_span_us.value_or(0), (64 + 16) * second_us);
  EXPECT_EQ(after.clock_megacycles.value_or(0) - before.clock_megacycles.value_or(0), 64 * 3000 + 16 * 2000);
}

}  // namespace
}  // namespace jobcard
