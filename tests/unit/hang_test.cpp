#include <gmock/gmock.h>

#include "analysis/stall.hpp"
#include "findings/rule.hpp"
#include "views/stacks.hpp"

namespace jobcard {
namespace {

using testing::HasSubstr;

constexpr std::int64_t origin_us = 1'700'000'000 * second_us;

/// At 1000 s it is still in a stall that began at `from_s`.
Snapshot stalled_node(int number, std::int64_t nodes, std::int64_t from_s) {
  Snapshot node;
  node.run.node = "node" + std::to_string(number);
  node.run.nodes = nodes;
  node.run.start_unix_us = origin_us;
  node.run.stall_start_unix_us = origin_us + from_s * second_us;
  node.run.stall_end_unix_us = origin_us + (from_s + 1) * second_us;
  node.job.time_us = 1000 * second_us;
  node.job.stalled_us = (1000 - from_s) * second_us;
  return node;
}

TEST(Hang, LastsOnlyWhileAllNodesStall) {
  std::vector nodes{stalled_node(0, 2, 100), stalled_node(1, 2, 900)};
  EXPECT_EQ(find_stall(nodes).value_or(Stall{}).length_us, 100 * second_us);
  EXPECT_EQ(stalled_together_us(nodes), 100 * second_us);

  // It stalled once, and then worked while the other waited.
  nodes[1] = stalled_node(1, 2, 50);
  nodes[1].job.stalled_us = 0;
  EXPECT_FALSE(find_stall(nodes));
  EXPECT_EQ(stalled_together_us(nodes), 0);

  // Its ranks were done.
  nodes[1].run.end_us = nodes[1].job.time_us = 700 * second_us;
  nodes[1].run.exit_code = 0;
  EXPECT_EQ(stalled_together_us(nodes), 300 * second_us);

  nodes.pop_back();
  EXPECT_FALSE(find_stall(nodes));
  EXPECT_EQ(stalled_together_us(nodes), 0);
}

TEST(Hang, OfManyRanksIsToldBriefly) {
  JobSummary job;
  job.job.state = "TIMEOUT";
  job.job.nodes = 1000;
  StackListing listing;
  for (int number = 0; number < 1000; ++number) {
    Snapshot& node = job.nodes.emplace_back(stalled_node(number, 1000, 100));
    std::vector<Stack>& stacks = listing.by_node[node.run.node];
    stacks.push_back({"app", true, {"main", "MPI_Allreduce"}});
    for (int rank = 100 * number; rank < 100 * (number + 1); ++rank) {
      RankRecord& row = node.ranks.emplace_back();
      row.rank = rank;
      row.stall_start_unix_us = node.run.stall_start_unix_us;
      row.stall_call = rank == 77777 ? "MPI_Recv" : "MPI_Allreduce";
      if (rank == 77777) stacks.push_back({"app", true, {"main", "MPI_Recv"}});
      Stack& stack = rank == 77777 ? stacks.back() : stacks.front();
      stack.ranks.push_back(rank);
      ++stack.threads;
    }
  }
  const Finding finding = (*find_rule("suspected-hang"))->judge(job, {}).value_or(Finding{});
  EXPECT_EQ(finding.evidence,
            "No progress for 15m00s, from 1m40s into the job until it ended. Rank 77777 on node777: in "
            "MPI_Recv. Ranks 0-77776 and 77778-99999: in MPI_Allreduce.");
  EXPECT_EQ(finding.ranks, std::vector<std::int64_t>{77777});

  StackListing carried;
  std::istringstream lines(listing.lines());
  for (std::string line; std::getline(lines, line);) carried.read_line(line);
  EXPECT_THAT(stacks_text(carried, {"7", false, false}),
              HasSubstr("  main\n  +- rank 77777 on node777   <== odd one out\n  |  MPI_Recv\n"
                        "  +- 99999 ranks (0-77776,77778-99999)\n     MPI_Allreduce\n"));
}

}  // namespace
}  // namespace jobcard
