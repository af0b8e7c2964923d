// What the command-line tests cannot bring about: swap, memory traffic, and the kernel's many kinds of wait.

#include <gtest/gtest.h>

#include "findings/rule.hpp"
#include "sources/kernel_waits.hpp"

namespace jobcard {
namespace {

std::optional<Finding> judged(std::string_view id, const JobSummary& job) {
  return (*find_rule(id))->judge(job, {});
}

JobSummary job_of_100_s() {
  JobSummary job;
  job.job.elapsed_s = 100;
  job.measured.run.job_id = "1";
  job.nodes.resize(1);
  return job;
}

TEST(KernelWaits, OnlyStorageCounts) {
  for (const char* name :
       {"folio_wait_bit_common", "submit_bio_wait", "rpc_wait_bit_killable", "ptlrpc_set_wait",
        "balance_dirty_pages", "cxiWaitEventWait", "__sync_dirty_buffer"})
    EXPECT_EQ(is_storage_wait(name), true) << name;
  for (const char* name : {"kernel_clone", "do_mprotect_pkey", "__vm_munmap", "mmap_read_lock_killable",
                           "lock_mm_and_find_vma", "__refrigerator", "os_acquire_rwlock_write"})
    EXPECT_EQ(is_storage_wait(name), false) << name;
  EXPECT_EQ(is_storage_wait("0"), std::nullopt);
}

TEST(Paging, SwapCountsOnlyWhileTheJobWaitsForIt) {
  JobSummary job = job_of_100_s();
  Snapshot& node = job.nodes.front();
  node.run.memory_limit_bytes = node.job.memory_peak_bytes = 1000 * mebibyte;
  node.node.memory_total_bytes = 64'000 * mebibyte;
  node.job_levels.maximum.swap_bytes = 1400 * mebibyte;
  node.job.major_faults = 400'000;
  node.job.storage_read_bytes = 9000 * mebibyte;
  EXPECT_FALSE(judged("paging", job));

  node.job.storage_wait_us = node.processes.emplace_back().storage_wait_us = 70 * second_us;
  job.timeline = {{100, 0.3, {}, {}, {}, 0.7}};
  EXPECT_EQ(judged("paging", job).value_or(Finding{}).paste, std::vector<std::string>{"#SBATCH --mem=3000M"});
}

TEST(MemoryBound, TrafficConfirmsOnlyIfItIsTheJobs) {
  JobSummary job = job_of_100_s();
  job.cpu.used_s = 100;
  job.cpu.mean_cpus = 1;
  MeterRecord& totals = job.hardware.totals;
  totals.counted_cpu_us = totals.job_cpu_us = totals.node_busy_us = 100 * second_us;
  MeterSummary& meters = job.hardware.meters;
  meters.base_clock_ghz = meters.clock_ghz = 2;
  meters.cycles_per_instruction = 1.5;
  EXPECT_FALSE(judged("memory-bound", job));
  meters.memory_bytes_per_instruction = 4;
  EXPECT_TRUE(judged("memory-bound", job));
  totals.node_busy_us = 800 * second_us;
  EXPECT_FALSE(judged("memory-bound", job));
  meters.cycles_per_instruction = 6;
  EXPECT_TRUE(judged("memory-bound", job));
  meters.memory_bytes_per_instruction = 0.01;
  EXPECT_FALSE(judged("memory-bound", job));
}

}  // namespace
}  // namespace jobcard
