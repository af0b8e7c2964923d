#include "sources/mpi_counts.hpp"

#include <gtest/gtest.h>

#include <random>

namespace jobcard {
namespace {

TEST(MpiCounts, StayInRangeWhateverAFaultyProgramWrote) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc*,bugprone-random-*): the same bytes every time.
  const auto segment = std::make_unique<MpiSegment>();
  const std::span words(reinterpret_cast<std::uint64_t*>(segment.get()), sizeof(MpiSegment) / 8);
  for (int round = 0; round < 8; ++round) {
    for (std::uint64_t& word : words) word = random() >> (round % 2 == 0 ? 0 : random() % 64);
    const SegmentClock clock{{1'000'000, 2'000'000}, 0.4, round >= 4};
    const MpiCounts counts = read_mpi_counts(*segment, clock, clock.now.monotonic_ns);
    EXPECT_TRUE(counts.mpi_ns >= 0 && counts.mpi_ns <= counts.stopped_ns - counts.started_ns);
    EXPECT_LT(counts.open_function.value_or(0), mpi_functions.size());
    EXPECT_LE(peers_of(*segment).size(), segment->peers.size());
    for (const FunctionCounts& function : counts.functions)
      ASSERT_TRUE(function.calls >= 0 && function.time_ns >= 0 && function.bytes >= 0);
  }
}

}  // namespace
}  // namespace jobcard
