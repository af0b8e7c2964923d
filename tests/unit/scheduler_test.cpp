#include <gtest/gtest.h>

#include <random>

#include "analysis/summary.hpp"
#include "model/node_lists.hpp"
#include "scheduler/batch_script.hpp"
#include "scheduler/dump_reader.hpp"
#include "scheduler/values.hpp"
#include "sources/system_root.hpp"
#include "views/card.hpp"
#include "views/history.hpp"

namespace jobcard {
namespace {

using Words = std::vector<std::string>;

TEST(SlurmValues, Durations) {
  EXPECT_EQ(parse_slurm_duration("00:41.500"), 41'500'000);
  EXPECT_EQ(parse_slurm_duration("01:21:00"), 4860 * second_us);
  EXPECT_EQ(parse_slurm_duration("129-14:24:00"), 11'197'440 * second_us);
  for (const char* text :
       {"", "UNLIMITED", "5", "1-5", "1:2:3:4", "-1:00", "00:1e1", "213503982334-14:25:51"}) {
    EXPECT_EQ(parse_slurm_duration(text), std::nullopt) << text;
  }
}

TEST(SlurmValues, Sizes) {
  EXPECT_EQ(parse_slurm_size("1.50G"), 1536 * mebibyte);
  EXPECT_EQ(parse_slurm_size("256"), 256);
  EXPECT_EQ(parse_slurm_size("256", mebibyte), 256 * mebibyte);
  for (const char* text : {"", "G", "16?", "-1K", "nan", "99999999P"})
    EXPECT_EQ(parse_slurm_size(text), std::nullopt) << text;
}

TEST(SlurmValues, ListsOfTasksAndHosts) {
  EXPECT_EQ(count_array_tasks("410300_[3-40,45%2]"), 39);
  EXPECT_EQ(count_array_tasks("16_[0-20:2%3]"), 11);
  EXPECT_EQ(count_array_tasks("16_[0-20,2..."), std::nullopt);
  EXPECT_EQ(count_hosts("gpu[01-04,9],login,r[1-2]n[1-3]"), 12);
  EXPECT_EQ(count_hosts("node[1-"), std::nullopt);
  EXPECT_EQ(count_on_all_nodes("2(x3),1"), 7);
}

TEST(Submission, TheScriptIsTheFirstWordThatNoOptionTakes) {
  const Submission submission = parse_submission(
      {"-N", "2", "--exclusive", "-Hn4", "--mem", "4G", ":", "-Wt", "5", "job.sh", "-x", "1"});
  EXPECT_EQ(submission.options, (Words{"-N", "2", "--exclusive", "-Hn4", "--mem", "4G", ":", "-Wt", "5"}));
  EXPECT_EQ(submission.script, "job.sh");
  EXPECT_EQ(submission.arguments, (Words{"-x", "1"}));
}

TEST(DumpReader, ChangedBytesAreSafeInEveryView) {
  const std::string dump = *SystemRoot(SOURCE_FOLDER).read("/tests/cli/data/sacct-22.05.txt");
  constexpr std::string_view troublesome = "|\n9-:.,=K[\"";
  std::minstd_rand random(1);  // NOLINT(cert-msc*,bugprone-random-*): the same changes every time.
  for (int round = 0; round < 30; ++round) {
    std::string changed = dump;
    for (int change = 0; change < 40; ++change) {
      changed.replace(dump.find('\n') + 1 + random() % 25'000, 1, 1 + random() % 12,
                      troublesome[random() % troublesome.size()]);
    }
    const Policy policy;
    HistoryView view(round % 2 == 0 ? Format::text : Format::json, TextStyle::plain, policy);
    std::string text;
    int jobs = 0;
    DumpReader reader(
        [&](const AccountedJob& job) {
          const JobSummary summary = *summarise({{}, job});
          view.add(text, job, summary);
          text += card_text(summary, diagnose(summary, {}), TextStyle::plain);
          ++jobs;
        },
        [](const Error&) {});
    for (std::size_t at = 0; at < changed.size(); at = changed.find('\n', at) + 1) {
      reader.add_line(std::string_view(changed).substr(at, changed.find('\n', at) - at));
    }
    EXPECT_FALSE(reader.finish());
    EXPECT_GT(jobs, 10) << "damage must stay within the rows that it hit";
  }
}

}  // namespace
}  // namespace jobcard
