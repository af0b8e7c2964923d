// Properties of the format: what is written comes back, and what is broken costs only itself.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "invented_job.hpp"
#include "recording/reader.hpp"
#include "recording/table.hpp"
#include "views/card.hpp"
#include "views/data.hpp"

namespace jobcard {
namespace {

template <class Property>
bool holds(const Property& property) {
  ::setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  return rc::check(property);
}

const std::string& whole_recording() {
  static const std::string bytes = [] {
    InventedJob job(2, 1, 1);
    for (int second = 0; second < 25; ++second) job.advance(1);
    job.finish();
    return job.bytes;
  }();
  return bytes;
}

JobSummary card_of(std::string_view bytes) {
  JobSummary summary = *summarise({{*parse_recording(bytes, "file")}});
  card_text(summary, diagnose(summary, {}), TextStyle::rich);
  return summary;
}

/// The invented job keeps two CPUs busy, so any state that it really had shows just that.
bool is_a_true_state(const JobSummary& summary) {
  return !summary.cpu.used_s || summary.cpu.used_s == 2 * summary.job.elapsed_s.value_or(0);
}

TEST(Damage, CutAtEveryByte) {
  const std::string& whole = whole_recording();
  Figure reached_s;
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const JobSummary summary = card_of(std::string_view(whole).substr(0, size));
    ASSERT_TRUE(is_a_true_state(summary) && !summary.job.partial_because.empty()) << size;
    ASSERT_GE(summary.job.elapsed_s, reached_s) << size;
    reached_s = summary.job.elapsed_s;
  }
  EXPECT_EQ(reached_s, 21);
  EXPECT_EQ(card_of(whole).job.state, "COMPLETED");
  EXPECT_TRUE(card_of(whole).job.partial_because.empty());
}

TEST(Damage, AnyOneByteCostsAtMostTenSeconds) {
  for (std::size_t at = 0; at < whole_recording().size(); ++at) {
    std::string bytes = whole_recording();
    bytes[at] = static_cast<char>(bytes[at] ^ 0x40);
    const JobSummary summary = card_of(bytes);
    ASSERT_TRUE(is_a_true_state(summary) && !summary.job.partial_because.empty()) << at;
    ASSERT_GE(summary.job.elapsed_s, 15) << at;
  }
}

TEST(Damage, AStretchOverwrittenRemovedOrInserted) {
  EXPECT_TRUE(holds([](const std::string& replacement) {
    std::string bytes = whole_recording();
    const auto at = *rc::gen::resize(100, rc::gen::inRange(first_line().size(), bytes.size()));
    const auto removed = *rc::gen::inRange<std::size_t>(0, 600);
    const bool last_frame_is_spared = at + removed < bytes.rfind("\xF5JC\x9D");
    const JobSummary summary = card_of(bytes.replace(at, removed, replacement));
    RC_ASSERT(is_a_true_state(summary));
    if (last_frame_is_spared) RC_ASSERT(summary.job.state == "COMPLETED");
  }));
}

TEST(Damage, AnyPayloadUnderAGoodChecksumIsSafeInEveryView) {
  const std::string payload = *scan_frames(whole_recording()).frames.back().payload();
  EXPECT_TRUE(holds([&](const std::vector<std::pair<std::uint16_t, char>>& changes) {
    std::string changed = payload;
    for (std::size_t i = 0; i < std::min<std::size_t>(changes.size(), 3); ++i) {
      changed[changes[i].first % changed.size()] = changes[i].second;
    }
    const JobSummary summary = card_of(first_line() + encode_frame(FrameKind::summary, changed));
    const std::string text =
        card_text(summary, diagnose(summary, {}), TextStyle::plain) +
        details_text(summary, diagnose(summary, {}), {true, true, true, true, true}, TextStyle::plain) +
        summary_json(summary, diagnose(summary, {}));
    RC_ASSERT(std::ranges::all_of(text, [](char letter) { return letter == '\n' || letter >= ' '; }));
  }));
}

TEST(Damage, FalseMarkersDoNotHideTheFramesAfterThem) {
  std::string bytes = first_line();
  for (int marker = 0; marker < 1000; ++marker) bytes += std::string("\xF5JC\x9D....\x01\x09\0\0\0", 13);
  EXPECT_EQ(card_of(bytes + whole_recording()).job.state, "COMPLETED");
}

TEST(Table, RowsComeBackAsTheyWere) {
  EXPECT_TRUE(holds([](const std::vector<std::tuple<bool, std::int64_t, std::string>>& cells) {
    Snapshot snapshot;
    for (const auto& [known, number, text] : cells) {
      ThreadRecord& thread = snapshot.threads.emplace_back();
      if (known) thread.cpu_us = number / 16;
      thread.name = text;
    }
    const std::vector<ThreadRecord> threads = decode_snapshot(encode_snapshot(snapshot))->threads;
    RC_ASSERT(std::ranges::equal(
        threads, snapshot.threads, [](const ThreadRecord& read, const ThreadRecord& written) {
          return read.cpu_us == written.cpu_us && read.name == written.name && !read.wait_us;
        }));
  }));
}

TEST(Table, ColumnsAndScopesOfALaterReleaseArePassedOver) {
  std::string payload;
  const std::string word = "new";
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): a table of a later release.
  for (const Scope scope : {static_cast<Scope>(200), Scope::job}) {
    TableEncoder table(scope, Statistic::latest, 1);
    table.begin_column(250, true);
    table.add(word);
    table.begin_column(2, false);
    table.add(Reading(42));
    table.append_to(payload);
  }
  EXPECT_EQ(decode_snapshot(payload)->job.cpu_us, 42);
}

}  // namespace
}  // namespace jobcard
