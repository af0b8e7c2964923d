#include <gmock/gmock.h>

#include <sstream>

#include "analysis/amounts.hpp"
#include "model/printable.hpp"
#include "views/card.hpp"

namespace jobcard {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(Amounts, RoundingNeverShowsAFullUnit) {
  const std::vector<std::pair<double, const char*>> durations{
      {0.0013, "1.3ms"}, {0.25, "250ms"},   {0.9999, "1.00s"}, {59.99, "1m00s"},
      {300, "5m00s"},    {3599.9, "1h00m"}, {604800, "7d00h"}};
  for (const auto& [seconds, text] : durations) EXPECT_EQ(format_duration(seconds), text);
  EXPECT_EQ(format_bytes(1023.0 * 1024), "1.00 MiB");
  EXPECT_EQ(format_bytes(200.0 * mebibyte), "200 MiB");
  EXPECT_EQ(format_count(999'999), "1.0M");
  EXPECT_EQ(format_percent(std::nullopt), "-");
}

/// A node of 64 cores with two hardware threads each, and one rank on each core. Rank 5 gets half its CPU.
Recording node_of_ranks() {
  Snapshot node;
  node.run.id = "20240405-134200-000000";
  node.run.cpus_available = "0-127";
  node.run.requested_cpus = 128;
  node.run.end_us = node.job.time_us = 100 * second_us;
  node.run.exit_code = 0;
  node.job.cpu_us = 6400 * second_us;
  for (std::int64_t number = 0; number < 128; ++number) {
    const bool busy = number < 64;
    node.cpus.push_back({100 * second_us, number, number % 64, 0, number % 64 / 16,
                         busy ? 100 * second_us : 0, 0, busy ? 0 : 100 * second_us, 0});
    if (!busy) continue;
    ProcessRecord& process = node.processes.emplace_back();
    ThreadRecord& thread = node.threads.emplace_back();
    process.serial = thread.serial = thread.process_serial = process.rank = number;
    process.pid = thread.pid = thread.tid = 4'000'000 + number;
    thread.role = "Main";
    process.name = thread.name = "a-long-name-015";
    process.cpus_allowed = thread.cpus_allowed = std::to_string(number) + "," + std::to_string(number + 64);
    process.start_us = thread.start_us = 0;
    process.time_us = thread.time_us = 100 * second_us;
    process.cpu_us = thread.cpu_us = thread.user_us = (number == 5 ? 50 : 100) * second_us;
    thread.wait_us = 100 * second_us - *thread.cpu_us;
    process.memory_peak_bytes = process.read_bytes = process.written_bytes = 1500 * mebibyte;
    thread.voluntary_switches = thread.involuntary_switches = thread.minor_faults = 123'456;
  }
  return {node};
}

TEST(Card, OneBusyThreadPerCoreIsFullUseOfTheCores) {
  const std::string text = card_text(*summarise({{node_of_ranks()}}), {}, TextStyle::plain);
  EXPECT_THAT(
      text,
      HasSubstr("CPU busy   #####.....  50%  of 128 CPUs\n  Per core   ########## 100%  of 64 cores (SMT)"));
}

TEST(Card, AGapInTheTimelineIsAGap) {
  Recording recording = node_of_ranks();
  recording.snapshot.timeline = {
      {25 * second_us, 0, 1}, {50 * second_us, 3200 * second_us, 1}, {75 * second_us, 3200 * second_us, 1}};
  EXPECT_THAT(card_text(*summarise({{recording}}), {}, TextStyle::rich), HasSubstr(" ▁▁▁▁████▁▁▁▁\n"));
}

TEST(Threads, AlikeRanksFoldAndTheOddOneDoesNot) {
  const std::string text = threads_text(*summarise({{node_of_ranks()}}), TextStyle::plain);
  EXPECT_THAT(text, HasSubstr("63 processes, ranks 0-4,6-63"));
  EXPECT_THAT(text, ContainsRegex("4000005 a-long-name-015 Main +50% +- +50%"));
  EXPECT_THAT(text, ContainsRegex("100% +0% +0% +3 +48-63 +48-63\n"));
  std::istringstream lines(text);
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count)
    EXPECT_LE(columns_of(line), page_columns) << line;
  EXPECT_LT(count, 40) << text;
}

}  // namespace
}  // namespace jobcard
