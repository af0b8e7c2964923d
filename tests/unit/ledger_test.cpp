#include "collector/ledger.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include "support.hpp"

namespace jobcard {
namespace {

TEST(Ledger, AProcessThatIsFoundAfterItsCgroupCountedItCountsOnce) {
  const Tree tree;
  Look look{tree.root(), 0};
  TrackedProcess late(look, 7, CLOCK_PROCESS_CPUTIME_ID, {}, "");
  Ledger ledger;
  EXPECT_EQ(ledger.settle(780'000), 780'000);
  late.own.cpu_us = 810'000;
  ledger.count_living(late);
  EXPECT_EQ(ledger.settle(800'000), 0);
  EXPECT_EQ(ledger.usage().cpu_us, 810'000);
}

TEST(Ledger, AProcessThatIsBeingReapedHasEnded) {
  const auto is_there = [](const std::string& state_and_parent, int threads) {
    Tree tree;
    std::string stat = "7 (solver) " + state_and_parent;
    for (int field = 5; field <= 52; ++field) stat += " " + std::to_string(field == 20 ? threads : 0);
    tree.write(process_path(::getpid(), "stat"), stat + "\n");
    Look look{tree.root(), 0};
    return TrackedProcess::open(look, ::getpid(), {}, "", false) != nullptr;
  };
  EXPECT_TRUE(is_there("Z 6", 1));
  EXPECT_FALSE(is_there("X 6", 1));
  EXPECT_FALSE(is_there("Z 0", 0));
}

}  // namespace
}  // namespace jobcard
