#include <gtest/gtest.h>

#include "collector/job_cgroup.hpp"
#include "support.hpp"

namespace jobcard {
namespace {

constexpr const char* v2_mount = "30 1 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
constexpr const char* v1_mounts =
    "30 1 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
    "31 1 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
    "32 1 0:28 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "33 1 0:29 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n";

void place_in_v2(Tree& tree, const std::string& path) {
  tree.write("/proc/self/mountinfo", v2_mount);
  tree.write("/proc/self/cgroup", "0::" + path + "\n");
}

void place_in_v1(Tree& tree, const std::string& path) {
  tree.write("/proc/self/mountinfo", v1_mounts);
  tree.write("/proc/self/cgroup", "5:cpuset:/\n4:memory:" + path + "\n3:cpu,cpuacct:" + path + "\n0::/\n");
}

CgroupPlace place_of(const Tree& tree, std::string_view controller) {
  return *find_cgroup(tree.root(), read_mounts(tree.root()), controller);
}

bool below_100(pid_t pid, bool /*in_slurm_job*/) { return pid < 100; }

TEST(CgroupLayout, TheJobsGroupIsFoundByClimbing) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/system.slice/slurmstepd.scope/job_7", "/step_0/user/task_0"},
      {"/system.slice/node1_slurmstepd.scope/sEKNKTV3WPV500", "/step_batch/user/task_0"},
      {"/user.slice/run-1.scope", ""},
      {"/ci/step_1", ""}};
  for (const auto& [job, rest] : cases) {
    Tree tree;
    place_in_v2(tree, job + rest);
    EXPECT_EQ(place_of(tree, "memory").job_folder(), "/sys/fs/cgroup" + job);
  }
  Tree tree;
  place_in_v1(tree, "/slurm_node1/uid_5/job_7/step_0/task_1");
  EXPECT_EQ(place_of(tree, "cpuacct").job_folder(), "/sys/fs/cgroup/cpu,cpuacct/slurm_node1/uid_5/job_7");
}

TEST(CgroupLayout, AContainerSeesOnlyItsPart) {
  Tree tree;
  tree.write("/proc/self/mountinfo", "33 1 0:29 /docker/ab /my\\040groups ro - cgroup cgroup rw,memory\n");
  tree.write("/proc/self/cgroup", "4:memory:/docker/ab\n");
  EXPECT_EQ(place_of(tree, "memory").folders, std::vector<std::string>{"/my groups"});
  tree.write("/proc/self/cgroup", "4:memory:/docker/abc\n");
  EXPECT_FALSE(find_cgroup(tree.root(), read_mounts(tree.root()), "memory"));
}

TEST(JobCgroup, V2WithAnUnlimitedLeafUnderALimitedJob) {
  Tree tree;
  const std::string job = "/sys/fs/cgroup/slurmstepd.scope/job_7";
  place_in_v2(tree, "/slurmstepd.scope/job_7/step_0");
  tree.write("/sys/fs/cgroup/slurmstepd.scope/memory.max", "9000\n");
  tree.write(job + "/memory.max", "4000\n");
  tree.write(job + "/step_0/memory.max", "max\n");
  tree.write(job + "/cpu.max", "150000 100000\n");
  tree.write(job + "/step_0/cpu.max", "max 100000\n");
  tree.write(job + "/cgroup.procs", "");
  tree.write(job + "/step_0/cgroup.procs", "10\n11\n");
  tree.write(job + "/memory.stat", "anon 1000\nfile 2500\nanon_thp 7\nshmem 500\nfile_mapped 9\n");
  tree.write(job + "/memory.events", "oom 5\noom_kill 2\n");
  tree.write(job + "/cpu.stat", "usage_usec 100\nthrottled_usec 10\n");
  JobCgroup cgroup(tree.root(), read_mounts(tree.root()));
  tree.write(job + "/memory.events", "oom 6\noom_kill 3\n");
  tree.write(job + "/cpu.stat", "usage_usec 350\nthrottled_usec 40\n");

  const auto figures = cgroup.read(below_100, true);
  EXPECT_EQ(std::tuple(*cgroup.memory_limit_bytes(), *cgroup.cpu_quota_millicpus()), std::tuple(4000, 1500));
  EXPECT_EQ(std::tuple(figures.memory->needed_bytes, figures.memory->cache_bytes), std::tuple(1500, 2000));
  EXPECT_EQ(std::tuple(*figures.cpu_us, *figures.throttled_us, *figures.oom_kills), std::tuple(250, 30, 1));

  tree.write(job + "/step_1/cgroup.procs", "200\n");
  EXPECT_FALSE(cgroup.read(below_100, true).memory);
  tree.write(job + "/step_1/cgroup.procs", "");
  EXPECT_FALSE(cgroup.read(below_100, true).cpu_us) << "the stranger's time stays in the counter";
}

TEST(JobCgroup, V1CountsKillsInEveryTask) {
  Tree tree;
  const std::string job = "/sys/fs/cgroup/memory/slurm/job_7";
  place_in_v1(tree, "/slurm/job_7/step_0");
  tree.write(job + "/memory.oom_control", "oom_kill_disable 0\noom_kill 0\n");
  tree.write(job + "/step_0/memory.limit_in_bytes", "9223372036854771712\n");
  JobCgroup cgroup(tree.root(), read_mounts(tree.root()));
  tree.write(job + "/step_1/task_0/memory.oom_control", "oom_kill_disable 0\noom_kill 2\n");
  EXPECT_EQ(cgroup.read(below_100, true).oom_kills, 2);
  EXPECT_EQ(cgroup.memory_limit_bytes(), std::nullopt);
}

TEST(JobCgroup, WithoutCgroupsEverythingIsUnknown) {
  const Tree tree;
  JobCgroup cgroup(tree.root(), {});
  const auto figures = cgroup.read(below_100, true);
  EXPECT_FALSE(figures.cpu_us || figures.memory || figures.throttled_us || figures.oom_kills);
  EXPECT_TRUE(cgroup.memory_failure() && cgroup.cpu_failure());
}

TEST(CgroupCapture, V1) {
  Tree tree;
  if (!tree.unpack_capture("slurm-cgroup-v1")) GTEST_SKIP() << no_captures;
  place_in_v1(tree, "/slurm/uid_1000/job_1009248/step_0");
  const CgroupMemory memory = *CgroupMemoryFiles(tree.root(), place_of(tree, "memory")).read();
  EXPECT_EQ(
      std::tuple(memory.needed_bytes, memory.cache_bytes, *memory.charged_bytes, *memory.charged_peak_bytes),
      std::tuple(10407936, 21086208, 40194048, 55246848));
  EXPECT_EQ(read_memory_limit_bytes(tree.root(), place_of(tree, "memory")), 201362030592);
  EXPECT_EQ(*read_cgroup_cpu_us(tree.root(), place_of(tree, "cpuacct")) / 1000, 1012);
}

TEST(CgroupCapture, V2) {
  Tree tree;
  if (!tree.unpack_capture("slurm-cgroup-v2")) GTEST_SKIP() << no_captures;
  place_in_v2(tree, "/system.slice/slurmstepd.scope/job_1009248/step_3/user/task_0");
  const CgroupMemory memory = *CgroupMemoryFiles(tree.root(), place_of(tree, "memory")).read();
  EXPECT_EQ(std::tuple(memory.needed_bytes, *memory.charged_bytes), std::tuple(4098592768, 4111491072));
  EXPECT_EQ(memory.charged_peak_bytes, std::nullopt);
  EXPECT_EQ(read_memory_limit_bytes(tree.root(), place_of(tree, "memory")), 4294967296);
  EXPECT_EQ(*read_cgroup_cpu_us(tree.root(), place_of(tree, "cpuacct")) / 10'000, 6049107);
}

}  // namespace
}  // namespace jobcard
