#include "collector/call_pattern.hpp"

#include <gtest/gtest.h>

#include <random>

namespace jobcard {
namespace {

/// A rank on a busy machine, where one gap in `noise_period` is stretched by a time slice.
class NoisyRank {
 public:
  NoisyRank(unsigned seed, unsigned noise_period) : random_(seed), noise_period_(noise_period) {}

  void work(std::int64_t length_ns) { now_ns_ += length_ns + noise_ns(); }
  void call(std::uint32_t site) {
    const std::int64_t length_ns = 500 + static_cast<std::int64_t>(random_() % 20'000) + noise_ns();
    now_ns_ += 200 + length_ns;
    recent_.calls.push_back({site, now_ns_, length_ns, true});
  }
  void exchange(int times) {
    for (int done = 0; done < times; ++done) {
      for (const std::uint32_t site : {1U, 2U, 3U}) call(site);
    }
  }

  [[nodiscard]] std::size_t iterations_found() const {
    const auto pattern = find_call_pattern(recent_, now_ns_);
    return pattern ? pattern->positions.size() / pattern->calls_per_iteration : 0;
  }

 private:
  std::int64_t noise_ns() { return random_() % noise_period_ == 0 ? 4'000'000 : 0; }

  std::mt19937 random_;
  unsigned noise_period_;
  std::int64_t now_ns_ = 0;
  RecentCalls recent_;
};

TEST(CallPattern, StagesOfBurstsAreOneStepDespiteNoise) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    NoisyRank rank(seed, 10);
    for (int step = 0; step < 30; ++step) {
      for (int stage = 0; stage < 3; ++stage) {
        rank.work(10'000'000);
        rank.exchange(6);
      }
      rank.call(4);
    }
    EXPECT_EQ(rank.iterations_found(), 30U) << seed;
  }
}

TEST(CallPattern, AnOccasionalDearStepIsNoLoopOfItsOwn) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    NoisyRank rank(seed, 30);
    for (int step = 1; step <= 500; ++step) {
      rank.work(step % 20 == 0 ? 4'000'000 : 500'000);
      rank.exchange(2);
      if (step % 20 == 0) rank.call(4);
    }
    EXPECT_EQ(rank.iterations_found(), 500U) << seed;
  }
}

TEST(CallPattern, AnEarlierPhaseIsPassedOver) {
  NoisyRank rank(1, 1000);
  for (const auto& [site, period_ns] : {std::pair{5U, 100'000'000}, {6U, 1'000'000'000}}) {
    for (int step = 0; step < (site == 5 ? 1000 : 12); ++step) {
      rank.work(period_ns);
      rank.call(site);
    }
  }
  EXPECT_EQ(rank.iterations_found(), 12U);
}

TEST(CallPattern, AVerySlowLoopIsFound) {
  NoisyRank rank(1, 1000);
  for (int step = 0; step < 8; ++step) {
    rank.work(300'000'000'000);
    rank.exchange(6);
  }
  EXPECT_EQ(rank.iterations_found(), 8U);
}

}  // namespace
}  // namespace jobcard
