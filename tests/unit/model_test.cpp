#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "model/catalogue.hpp"
#include "model/cpu_set.hpp"
#include "model/printable.hpp"
#include "sources/system_root.hpp"

namespace jobcard {
namespace {

TEST(Request, MemoryIsInSlurmsUnits) {
  const std::vector<std::pair<const char*, std::int64_t>> cases{
      {"100", 100 * mebibyte},  {"512k", 512 * kibibyte},    {"16G", 16384 * mebibyte},
      {"2gb", 2048 * mebibyte}, {"1T", mebibyte * mebibyte}, {"0", 0}};
  for (const auto& [text, bytes] : cases) EXPECT_EQ(*parse_memory_request(text), bytes) << text;
  for (const char* text : {"", "G", "1.5G", "-1", "1X", "1GG", "99999999999T"}) {
    EXPECT_FALSE(parse_memory_request(text)) << text;
  }
}

TEST(Request, TimeIsInSlurmsForms) {
  const std::vector<std::pair<const char*, std::int64_t>> cases{
      {"45", 2700},      {"1:30", 90},       {"2:00:05", 7205}, {"1-12", 129600},
      {"1-0:30", 88200}, {"1-0:0:1", 86401}, {"unlimited", 0}};
  for (const auto& [text, seconds] : cases) EXPECT_EQ(*parse_time_request(text), seconds * second_us) << text;
  for (const char* text : {"", "1:", "1-", "-5", "1:2:3:4", "2h", "1.5", "1--2", "99999999999-0"}) {
    EXPECT_FALSE(parse_time_request(text)) << text;
  }
}

TEST(CpuSet, ReadsAndWritesTheKernelsLists) {
  EXPECT_EQ(CpuSet::parse("0-2,3,8,64-65\n").list(), "0-3,8,64-65");
  EXPECT_EQ(CpuSet::parse("x,5,9-7").members(), std::vector<int>{5});
  EXPECT_EQ(CpuSet::parse("0-2000000000").count(), CpuSet::capacity);
}

TEST(Printable, ReplacesControlsAndCuts) {
  EXPECT_EQ(printable(std::string("a\033[m\n\0\xff", 7)), "a?[m???");
  EXPECT_EQ(printable("abcdef", 4), "abc~");
  EXPECT_EQ(printable("abcd", 4), "abcd");
}

template <class Record>
void describe(std::ostream& page) {
  constexpr std::array units{"",       "bytes", "µs", "thousandths", "text", "CPU list",
                             "0.001%", "mW",    "mJ", "0.001 °C",    "kHz",  "mV"};
  constexpr std::array reductions{"key", "latest", "counter", "level"};
  page << "\n## " << Catalogue<Record>::name << " (scope " << static_cast<int>(Catalogue<Record>::scope)
       << ")\n\n"
       << "| Id | Name | Stored as | Over time | Meaning |\n|---|---|---|---|---|\n";
  std::set<int> ids;
  for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
    EXPECT_TRUE(ids.insert(metric.id).second) << metric.name;
    page << "| " << static_cast<int>(metric.id) << " | `" << metric.name << "` | "
         << units.at(static_cast<std::size_t>(metric.unit)) << " | "
         << reductions.at(static_cast<std::size_t>(metric.over_time)) << " | " << metric.summary << " |\n";
  }
}

TEST(Catalogue, IsWhatTheReferencePageSays) {
  std::ostringstream tables;
  describe<RunRecord>(tables);
  describe<JobRecord>(tables);
  describe<NodeRecord>(tables);
  describe<CpuRecord>(tables);
  describe<ProcessRecord>(tables);
  describe<ThreadRecord>(tables);
  describe<TimelineRecord>(tables);
  describe<GapRecord>(tables);
  describe<PartRecord>(tables);
  describe<RankRecord>(tables);
  describe<FunctionRecord>(tables);
  describe<TrafficRecord>(tables);
  describe<RegionRecord>(tables);
  describe<GpuRecord>(tables);
  describe<MeterRecord>(tables);
  const auto page = SystemRoot(SOURCE_FOLDER).read("/docs/metrics.md");
  EXPECT_TRUE(page && page->ends_with(tables.str())) << "docs/metrics.md should end in:\n" << tables.str();
}

}  // namespace
}  // namespace jobcard
