#include <gtest/gtest.h>

#include <set>

#include "sources/cpu_times.hpp"
#include "sources/launch.hpp"
#include "sources/node_source.hpp"
#include "sources/task_files.hpp"
#include "sources/topology.hpp"
#include "support.hpp"

namespace jobcard {
namespace {

using namespace std::string_literals;

constexpr std::string_view after_name =
    ") S 7 8 8 0 -1 4194368 11 12 13 14 15 16 17 18 20 0 3 0 2163 5128192 967 18446744073709551615 1 2 "
    "140723 0 0 0 "
    "65536 4 1132 1 0 0 17 5 0 0 0 0 0 1 2 3 4 5 6 7 0\n";

TEST(Stat, AnyNameLeavesTheFieldsInPlace) {
  for (const std::string name : {"bash", "a) b (c", ") R 1 2", "", "x\ny"}) {
    const auto stat = parse_stat("9 (" + name + std::string(after_name));
    ASSERT_TRUE(stat) << name;
    EXPECT_EQ(std::tuple(stat->name, stat->parent, stat->threads, stat->last_cpu), std::tuple(name, 7, 3, 5));
    EXPECT_EQ(
        std::tuple(stat->own.minor_faults, stat->own.major_faults, stat->own.user_us, stat->own.system_us),
        std::tuple(11, 13, 150'000, 160'000));
    EXPECT_EQ(std::tuple(stat->reaped_children.user_us, stat->start_since_boot_us),
              std::tuple(170'000, 21'630'000));
    EXPECT_TRUE(stat->forked_without_exec && stat->leads_process);
  }
}

TEST(Stat, ACutLineIsUnknown) {
  const std::string line = "9 (bash" + std::string(after_name);
  for (std::size_t size = 0; size <= line.find(" 17 5 ") + 4; ++size)
    EXPECT_FALSE(parse_stat(line.substr(0, size)));
}

TEST(Proc, ImpossibleTimesAndSizesAreUnknown) {
  EXPECT_EQ(ticks_to_us(3), 30'000);
  EXPECT_FALSE(ticks_to_us(-1) || ticks_to_us(6'744'073'709'551'615));
  EXPECT_FALSE(parse_resident_memory("RssAnon:\t-10 kB\n"));
}

TEST(Status, ANameCannotPassForAnotherLine) {
  const std::string status =
      "Name:\tRssAnon: 9 kB\nVmHWM:\t 40 kB\nRssAnon:\t 10 kB\nRssFile:\t 20 kB\nRssShmem:\t 5 kB\n"
      "Cpus_allowed_list:\t0-3,8\nvoluntary_ctxt_switches:\t86\nnonvoluntary_ctxt_switches:\t9\n";
  EXPECT_EQ(parse_resident_memory(status)->needed_bytes(), 15 * kibibyte);
  const ThreadStatus thread = parse_thread_status(status);
  EXPECT_EQ(std::tuple(thread.cpus_allowed, *thread.voluntary_switches, *thread.involuntary_switches),
            std::tuple("0-3,8"s, 86, 9));
  EXPECT_FALSE(parse_resident_memory("Name:\tzombie\n"));
}

TEST(SmapsRollup, AnOldKernelGivesALowerBound) {
  const ResidentMemory resident{200 * kibibyte, 0, 8 * kibibyte};
  EXPECT_EQ(parse_smaps_rollup("Rss: 208 kB\nPss: 52 kB\n", resident)->anonymous_bytes, 44 * kibibyte);
  EXPECT_EQ(parse_smaps_rollup("Pss: 52 kB\nPss_Anon: 50 kB\nPss_Shmem: 0 kB\n", resident)->anonymous_bytes,
            50 * kibibyte);
}

TEST(CpuTimes, OfflineCpusAreAbsent) {
  const CpuTimes times =
      parse_cpu_times("cpu  9 9 9 9\ncpu0 1 2 3 4 5 6 7 8 9 9\ncpu88 1 0 0 0\nintr 5 5\nprocesses 77\n");
  ASSERT_EQ(times.cpus.size(), 2);
  const CpuRecord& first = times.cpus[0];
  EXPECT_EQ(std::tuple(*first.user_us, *first.system_us, *first.idle_us, *first.stolen_us),
            std::tuple(30'000, 160'000, 90'000, 80'000));
  EXPECT_EQ(std::tuple(*times.cpus[1].cpu, *times.forks), std::tuple(88, 77));
}

TEST(Launch, SlurmsTaskCountsAreUnfolded) {
  const std::string step =
      "SLURM_JOB_ID=1\0SLURM_STEP_ID=0\0SLURM_PROCID=4\0PMI_RANK=4\0SLURM_STEP_TASKS_PER_NODE=2(x3),1\0"s;
  EXPECT_EQ(parse_launch(step + "SLURM_NODEID=2")->ranks_on_node, 2);
  EXPECT_EQ(parse_launch(step + "SLURM_NODEID=3")->ranks_on_node, 1);
  EXPECT_EQ(parse_launch(step + "SLURM_NODEID=4")->ranks_on_node, std::nullopt);
}

TEST(NodeSources, ReadAnInventedNode) {
  Tree tree;
  tree.write("/proc/meminfo",
             "MemTotal: 1000 kB\nMemFree: 1 kB\nMemAvailable: 600 kB\nShmemHugePages: 9 kB\nShmem: 7 kB\n");
  tree.write("/proc/loadavg", "1.25 0.50 0.10 2/100 4242\n");
  for (const char* name : {"cpu", "memory", "io"}) {
    tree.write("/proc/pressure/"s + name,
               "some avg10=0.00 avg60=0.00 avg300=0.00 total=123\nfull avg10=0.00 total=45\n");
  }
  tree.write("/proc/net/dev", "  eth0:100 1 0 0 0 0 0 0 200 1 0 0 0 0 0 0\n");
  const auto sources = open_node_sources({tree.root(), tree.root()});
  NodeRecord node;
  for (const char* counters :
       {"eth0:150 1 0 0 0 0 0 0 210 1\n", "eth0:5 1 0 0 0 0 0 0 5 1\n", "eth0:6 1 0 0 0 0 0 0 7 1\n", ""}) {
    for (const auto& source : sources) EXPECT_FALSE(source->read(node)) << source->name();
    tree.write("/proc/net/dev", counters);
  }
  EXPECT_EQ(std::tuple(*node.memory_used_bytes, *node.shared_memory_bytes, *node.load_thousandths,
                       *node.io_pressure_us),
            std::tuple(400 * kibibyte, 7 * kibibyte, 1250, 123));
  EXPECT_EQ(std::tuple(*node.received_bytes, *node.sent_bytes), std::tuple(51, 12))
      << "across a reset of the counters";
}

TEST(Topology, OfFrontiersNodeType) {
  Tree tree;
  if (!tree.unpack_capture("hwloc-xml-llnl")) GTEST_SKIP() << no_captures;
  ::setenv("HWLOC_XMLFILE", tree.root().path("/eas-tioga.xml").c_str(), 1);
  const auto cpus = read_topology();
  ::unsetenv("HWLOC_XMLFILE");
  std::set<Reading> cores;
  std::set<Reading> numa_nodes;
  for (const CpuRecord& cpu : *cpus) {
    cores.insert(cpu.core);
    numa_nodes.insert(cpu.numa_node);
  }
  EXPECT_EQ(std::tuple(cpus->size(), cores.size(), numa_nodes.size()), std::tuple(128, 64, 4));
}

}  // namespace
}  // namespace jobcard
