#include "scheduler/node_jobs.hpp"

#include <gmock/gmock.h>

#include "os/environment.hpp"
#include "sources/cgroup_jobs.hpp"
#include "support.hpp"

namespace jobcard {
namespace {

using testing::UnorderedElementsAre;

std::vector<Mount> v2_mounts() { return {{"/", "/cg", "cgroup2", "rw"}}; }

std::vector<std::string> keys_in(const Tree& tree, const std::vector<Mount>& mounts) {
  std::vector<std::string> keys;
  for (const JobGroup& group : list_job_groups(tree.root(), mounts)) keys.push_back(group.key);
  return keys;
}

JobGroupReader only_job_in(const Tree& tree, const std::vector<Mount>& mounts) {
  JobGroupReader reader(tree.root(), mounts, list_job_groups(tree.root(), mounts).at(0));
  reader.read_limits();
  reader.read_kills();
  return reader;
}

TEST(JobGroups, V2HasNumbersOrSluidsInAnySliceButNoneOfAUsers) {
  Tree tree;
  for (const std::string path :
       {"system.slice/slurmstepd.scope/job_7", "system.slice/slurmstepd.scope/sEKNKTV3WPV500",
        "hpc.slice/hpc-jobs.slice/node1_slurmstepd.scope/job_8", "system.slice/slurmstepd.scope/system",
        "system.slice/slurmstepd.scope/job_7/step_0/job_1",
        "system.slice/other.service/slurmstepd.scope/job_2",
        "user.slice/user-5.slice/user@5.service/a.slice/slurmstepd.scope/job_3",
        "user.slice/user-5.slice/slurmstepd.scope/job_4"})
    tree.write("/cg/" + path + "/cgroup.procs", "");
  EXPECT_THAT(keys_in(tree, v2_mounts()), UnorderedElementsAre("7", "8", "sEKNKTV3WPV500"));
}

TEST(JobGroups, V2FiguresAreTheJobsOwn) {
  Tree tree;
  const std::string scope = "/cg/system.slice/slurmstepd.scope";
  const std::string job = scope + "/sEKNKTV3WPV500";
  tree.write(scope + "/cpu.max", "800000 100000\n");
  tree.write(scope + "/cpu.stat", "usage_usec 99\nthrottled_usec 99\n");
  tree.write(scope + "/memory.events", "oom_kill 99\n");
  tree.write(job + "/cpu.stat", "usage_usec 5000\nthrottled_usec 70\n");
  EXPECT_FALSE(only_job_in(tree, v2_mounts()).has_processes());
  JobRecord used = *only_job_in(tree, v2_mounts()).read();
  EXPECT_EQ(used.cpu_us, 5000);
  EXPECT_FALSE(used.throttled_us || used.oom_kills || used.memory_bytes);

  tree.write(job + "/step_0/user/task_0/cgroup.procs", "12\n");
  tree.write(job + "/cpu.max", "150000 100000\n");
  tree.write(job + "/memory.max", "4096\n");
  tree.write(job + "/memory.stat", "anon 100\nfile 1020\nshmem 20\n");
  tree.write(job + "/memory.events", "oom 3\noom_kill 2\n");
  const JobGroupReader reader = only_job_in(tree, v2_mounts());
  EXPECT_TRUE(reader.has_processes());
  EXPECT_EQ(reader.memory_limit_bytes(), 4096);
  EXPECT_EQ(reader.quota_millicpus(), 1500);
  used = *reader.read();
  EXPECT_EQ(used.memory_bytes, 120);
  EXPECT_EQ(used.cache_bytes, 1000);
  EXPECT_EQ(used.throttled_us, 70);
  EXPECT_EQ(used.oom_kills, 2);

  // A removed group's open files fail, where an ordinary file would go on.
  tree.write(job + "/cpu.stat", "");
  tree.write(job + "/memory.stat", "");
  std::filesystem::remove_all(tree.root().path(job));
  EXPECT_FALSE(reader.read());
  tree.write(job + "/cpu.stat", "usage_usec 6\n");
  EXPECT_EQ(reader.read()->cpu_us, 6);
}

TEST(JobGroups, V1TellsOnlyWhatSlurmsPlugInsKeep) {
  const std::vector<Mount> mounts{{"/", "/cg/unified", "cgroup2", "rw"},
                                  {"/", "/cg/freezer", "cgroup", "rw,freezer"},
                                  {"/", "/cg/cpu,cpuacct", "cgroup", "rw,cpu,cpuacct"},
                                  {"/", "/cg/memory", "cgroup", "rw,memory"}};
  Tree tree;
  const std::string job = "/cg/memory/slurm/uid_5/job_7";
  tree.write("/cg/cpu,cpuacct/cpuacct.usage", "99000\n");
  tree.write(job + "/memory.stat", "total_cache 1020\ntotal_rss 100\ntotal_shmem 20\n");
  tree.write(job + "/step_0/task_0/memory.oom_control", "oom_kill 1\n");
  EXPECT_EQ(list_job_groups(tree.root(), mounts).at(0).uid, 5);
  JobGroupReader reader = only_job_in(tree, mounts);
  std::filesystem::remove_all(tree.root().path(job + "/step_0"));
  reader.read_kills();
  const JobRecord used = *reader.read();
  EXPECT_EQ(used.memory_bytes, 120);
  EXPECT_EQ(used.oom_kills, 1);
  EXPECT_FALSE(used.cpu_us);
}

class FakeSlurm : public testing::Test {
 protected:
  void SetUp() override { ::setenv("PATH", (tree_.root().path("") + ":" + path_).c_str(), 1); }
  void TearDown() override { ::setenv("PATH", path_.c_str(), 1); }
  void install(const std::string& name, const std::string& script) {
    std::filesystem::permissions(tree_.write("/" + name, "#!/bin/sh\n" + script),
                                 std::filesystem::perms::owner_all);
  }

  static constexpr std::int64_t patience_us = 60 * second_us;

 private:
  Tree tree_;
  std::string path_ = variable("PATH");
};

TEST_F(FakeSlurm, AJobIsFoundByItsSluid) {
  install("squeue", R"(case "$*" in *--jobs=7,sEKNKTV3WPV500*,Sluid:*) ;; *) exit 1 ;; esac
    separator=${5##*:}
    for field in 12 sEKNKTV3WPV500 10_2 alice '(null)' hpc N/A cpu=4,mem=1G,node=2,gres/gpu=8 gres/gpu:4; do
      printf %s "$field$separator"
    done)");
  const auto jobs = ask_node_jobs({"7", "sEKNKTV3WPV500"}, patience_us);
  ASSERT_TRUE(jobs);
  EXPECT_FALSE(jobs->contains("7"));
  const NodeJob& job = jobs->at("sEKNKTV3WPV500");
  EXPECT_EQ(job.row.id, "10_2");
  EXPECT_EQ(job.row.user, "alice");
  EXPECT_EQ(job.account, "");
  EXPECT_EQ(job.row.gpus, 8);
  EXPECT_TRUE(job.has_gpus_per_node);
}

TEST_F(FakeSlurm, EachNodeHasItsOwnGpus) {
  install("scontrol", R"sh(echo "JobId=7 JobName=x
     Nodes=gpu[01-02,10],r1n[8-10] CPU_IDs=0-3 Mem=20 GRES=nic:1(IDX:5),gpu:a100:2(IDX:0,3)
     Nodes=gpu1,gpu03 CPU_IDs=0 Mem=20 GRES=disk:4,gpu:a:1(IDX:1),gpu:b:2(IDX:6-7),shard:1(IDX:2)")sh");
  AccountingRow job;
  job.id = "7";
  job.nodes = 8;
  const std::map<std::string, std::string> indexes{{"gpu02", "0,3"},  {"gpu10", "0,3"},   {"r1n10", "0,3"},
                                                   {"gpu1", "1,6-7"}, {"gpu03", "1,6-7"}, {"gpu2", ""},
                                                   {"r1n1", ""},      {"gpu", ""}};
  for (const auto& [node, list] : indexes)
    EXPECT_EQ(ask_gpu_indexes(job, node, patience_us)->list(), list) << node;
  job.nodes = 7;
  EXPECT_EQ(ask_gpu_indexes(job, "gpu1", patience_us)->count(), 0);
}

}  // namespace
}  // namespace jobcard
