// What takes more CPUs, nodes or kinds of hardware than the command-line tests have.

#include <gmock/gmock.h>

#include "faulty_job.hpp"
#include "findings/words.hpp"
#include "views/card.hpp"

namespace jobcard {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::vector<Snapshot> balanced_job(std::int64_t nodes, std::int64_t ranks) {
  std::vector<Snapshot> job;
  job.reserve(static_cast<std::size_t>(nodes));
  for (std::int64_t number = 0; number < nodes; ++number) job.push_back(balanced_node(number, nodes, ranks));
  return job;
}

std::vector<Finding> findings_of(const std::vector<Snapshot>& nodes) {
  Evidence evidence;
  for (const Snapshot& node : nodes) evidence.recordings.push_back({node});
  return diagnose(*summarise(std::move(evidence)), {}).findings;
}

TEST(Findings, ABalancedJobHasNone) { EXPECT_TRUE(findings_of(balanced_job(8, 64)).empty()); }

TEST(Findings, TwoRanksOnOneCpuAreChargedWithEveryonesWaiting) {
  std::vector<Snapshot> job = balanced_job(8, 64);
  for (Snapshot& node : job) &node == &job[2] ? share_a_cpu(node) : keep_waiting(node, 0, 0);
  const std::vector<Finding> found = findings_of(job);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].evidence,
            "Ranks 132 and 133 on node3 are bound to CPU 4 while the job has room on CPU 5. They waited for "
            "a CPU 50% "
            "of the time.");
  EXPECT_THAT(found[0].paste, ElementsAre("srun --cpu-bind=cores"));
  EXPECT_NEAR(found[0].cost.core_s, 510 * 45, 1);
}

TEST(Findings, ASmallFaultDoesNotHideAnotherRanksLateness) {
  std::vector<Snapshot> job = balanced_job(8, 64);
  share_a_cpu(job[2]);
  for (Snapshot& node : job) keep_waiting(node, 7, &node == &job[5] ? 1 : 0);
  const std::vector<Finding> found = findings_of(job);
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].id, "mpi-imbalance");
  EXPECT_THAT(found[0].ranks, ElementsAre(5 * 64 + 7));
}

TEST(Findings, ASlowClockConvictsEvenTheFirstNode) {
  std::vector<Snapshot> job = balanced_job(4, 1);
  for (Snapshot& node : job) keep_waiting(node, 0, &node == job.data() ? 1 : 0);
  EXPECT_EQ(findings_of(job).at(0).id, "mpi-imbalance");
  for (Snapshot& node : job) {
    MeterRecord& meters = node.meters.emplace_back();
    meters.span_us = meters.clock_span_us = 100 * second_us;
    meters.clock_megacycles = &node == job.data() ? 150'000 : 300'000;
  }
  const Finding found = findings_of(job).at(0);
  EXPECT_THAT(found.evidence, HasSubstr("1.5 GHz, the others at 3."));
  EXPECT_THAT(found.paste, ElementsAre("#SBATCH --exclude=node1"));
}

TEST(Findings, OneProcessIsSpreadOverNumaDomainsOnlyIfItWouldFitInOne) {
  Snapshot node = balanced_node(0, 1, 8);
  node.run.job_id.clear();
  node.run.requested_cpus.reset();
  node.ranks.clear();
  node.processes.resize(1);
  node.processes[0].rank.reset();
  for (ThreadRecord& thread : node.threads) {
    thread.process_serial = 1;
    thread.cpus_allowed = "0-7";
  }
  EXPECT_TRUE(findings_of({node}).empty());
  std::erase_if(node.threads, [](const ThreadRecord& thread) { return *thread.last_cpu % 2 == 1; });
  EXPECT_THAT(findings_of({node}).at(0).paste, ElementsAre("taskset -c 0-3"));
}

TEST(Findings, TheCardShowsThreeAndTheFlagTheRest) {
  Diagnosis diagnosis;
  for (const char* evidence : {"One.", "Two.", "Three.", "Four\033[2J."})
    diagnosis.findings.push_back({evidence, "Mend it."});
  const std::string card = card_text({}, diagnosis, TextStyle::plain);
  EXPECT_THAT(card, testing::AllOf(HasSubstr("3. Three."), Not(HasSubstr("Four")),
                                   HasSubstr("--findings' shows 1 more")));
  EXPECT_THAT(details_text({}, diagnosis, {.findings = true}, TextStyle::plain), HasSubstr("4. Four?[2J."));
}

TEST(Findings, LongListsStayShort) {
  const std::vector<std::int64_t> ranks{0, 1, 2, 3, 8, 9, 11, 12, 13};
  EXPECT_EQ(list_numbers("rank", ranks), "ranks 0-3, 8, 9 and 3 more");
}

}  // namespace
}  // namespace jobcard
