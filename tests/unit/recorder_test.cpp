#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "invented_job.hpp"
#include "recording/reader.hpp"
#include "support.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t week_us = hour_us * 24 * 7;

Rows<JobRecord> job_rows(const std::string& bytes) {
  Rows<JobRecord> all;
  for (const Frame& frame : scan_frames(bytes).frames) {
    if (frame.kind != FrameKind::series) continue;
    const Rows<JobRecord> rows = decode_series(*frame.payload())->job;
    all.values.insert(all.values.end(), rows.values.begin(), rows.values.end());
    all.minima.insert(all.minima.end(), rows.minima.begin(), rows.minima.end());
    all.maxima.insert(all.maxima.end(), rows.maxima.begin(), rows.maxima.end());
  }
  return all;
}

TEST(Recorder, AYoungJobKeepsEverySample) {
  InventedJob job(8, 1);
  while (job.age_us < 600 * second_us) job.advance(1);
  job.finish();
  std::vector<std::int64_t> times_s;
  for (const Frame& frame : scan_frames(job.bytes).frames) {
    const auto series = frame.kind == FrameKind::series ? decode_series(*frame.payload()) : Series{};
    for (const ThreadRecord& thread : series->threads.values) {
      if (thread.tid == 1003) times_s.push_back(*thread.time_us / second_us);
    }
  }
  ASSERT_GE(times_s.size(), 600);
  for (std::int64_t second = 1; second <= 600; ++second)
    ASSERT_EQ(times_s[static_cast<std::size_t>(second - 1)], second);
}

TEST(Recorder, ManyThreadsCostTheTimelinesNothing) {
  const auto times_of_rows = [](std::size_t ranks) {
    InventedJob job(ranks, 128, 8);
    while (job.age_us < 2700 * second_us) job.advance(1);
    job.finish();
    std::vector<std::int64_t> times_s;
    for (const JobRecord& row : job_rows(job.bytes).values) times_s.push_back(*row.time_us / second_us);
    return times_s;
  };
  const std::vector<std::int64_t> times_s = times_of_rows(128);
  EXPECT_GT(times_s.size(), times_of_rows(1).size() * 9 / 10);
  for (std::size_t at = 1; at < times_s.size(); ++at)
    EXPECT_LE(times_s[at] - times_s[at - 1], 64) << times_s[at];
}

TEST(Recorder, LongerRowsKeepMinimumMeanAndMaximum) {
  InventedJob job(4, 1000);
  for (int second = 1; second <= 3000; ++second) {
    job.memory_bytes = second == 2001 ? 9000 : 1000;
    job.advance(1);
  }
  job.finish();
  const Rows<JobRecord> rows = job_rows(job.bytes);
  EXPECT_LT(rows.values.size(), 500);
  const auto spike =
      std::ranges::find_if(rows.values, [](const JobRecord& row) { return row.memory_bytes > 1000; });
  ASSERT_NE(spike, rows.values.end());
  const auto in_same_row = [&](const std::vector<JobRecord>& others) {
    return std::ranges::find_if(others, [&](const JobRecord& row) { return row.time_us == spike->time_us; })
        ->memory_bytes;
  };
  const std::int64_t row_s = (*spike->time_us - *(spike - 1)->time_us) / second_us;
  EXPECT_EQ(in_same_row(rows.minima), 1000);
  EXPECT_EQ(in_same_row(rows.maxima), 9000);
  EXPECT_LE(std::abs(*spike->memory_bytes - (1000 + 8000 / row_s)), 1);

  const auto timeline = parse_recording(job.bytes, "file")->snapshot.timeline;
  EXPECT_LE(timeline.size(), 64);
  EXPECT_EQ(std::count_if(timeline.begin(), timeline.end(),
                          [](const auto& point) { return point.memory_peak_bytes == 9000; }),
            1);
}

TEST(Recorder, AWeekOf128ThreadsStaysUnder50MBAndNeverLagsTenSeconds) {
  InventedJob job(128, 1, 8);
  while (job.age_us < 600 * second_us) job.advance(1);
  // By now rows are longer than this, so coarser samples change the size no more, only the test's time.
  while (job.age_us < week_us) {
    const std::size_t before = job.bytes.size();
    job.advance(10);
    ASSERT_GT(job.bytes.size(), before) << job.age_us;
  }
  job.finish();
  EXPECT_LT(job.bytes.size(), 50'000'000);
  RecordProperty("bytes", static_cast<int>(job.bytes.size()));

  Tree tree;
  const auto recording = read_recording(tree.write("/week", job.bytes), Depth::all_threads);
  EXPECT_EQ(std::tuple(recording->snapshot.threads.size(), *recording->snapshot.job.time_us),
            std::tuple(128, week_us));
}

TEST(Recorder, NoJobTakesMoreThan1GB) {
  for (const std::int64_t nodes : {128, 9408}) {
    InventedJob job(128, nodes);
    while (job.age_us < 520 * week_us) job.advance(1 + job.age_us / second_us / 200);
    job.finish();
    EXPECT_LE(std::ssize(job.bytes) * nodes, 1'000'000'000) << nodes;
    const Snapshot last = parse_recording(job.bytes, "file")->snapshot;
    EXPECT_EQ(std::tuple(last.threads.size(), *last.run.end_us), std::tuple(128, job.age_us));
  }
}

TEST(Recorder, EndedThreadsLeaveTheSummaryButNotTheRecording) {
  InventedJob job(1, 1);
  for (std::int64_t serial = 2; serial <= 20'000; ++serial) {
    ThreadRecord& thread = job.sample.ended_threads.emplace_back();
    thread.serial = serial;
    thread.cpu_us = serial == 5 ? hour_us : serial % 1000;
    if (serial % 20 == 0) job.advance(1);
  }
  job.finish();
  Tree tree;
  const std::string path = tree.write("/many", job.bytes);
  const auto serials = [&](Depth depth) {
    std::multiset<Reading> found;
    const auto recording = read_recording(path, depth);
    for (const ThreadRecord& thread : recording->snapshot.threads) found.insert(thread.serial);
    return found;
  };
  EXPECT_LT(serials(Depth::card).size(), 2100);
  EXPECT_TRUE(serials(Depth::card).contains(5)) << "the busiest stays";
  const auto all = serials(Depth::all_threads);
  EXPECT_EQ(std::tuple(all.size(), std::set(all.begin(), all.end()).size()), std::tuple(20'000, 20'000));
}

}  // namespace
}  // namespace jobcard
