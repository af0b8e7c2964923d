#include "segments/region_tree.hpp"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <random>

namespace jobcard {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

class RegionTree : public testing::Test {
 protected:
  void TearDown() override { ::munmap(segment_, sizeof *segment_); }

  std::uint32_t add(std::uint32_t parent, RegionKind kind, std::string_view name = "") {
    const std::uint32_t offset =
        segment_->used_name_bytes.fetch_add(static_cast<std::uint32_t>(name.size() + 1));
    name.copy(&segment_->names[offset], name.size());
    RegionNode& node = segment_->nodes[segment_->used_nodes];
    node.parent.set(parent);
    node.name_offset.set(offset);
    node.name_bytes.set(static_cast<std::uint32_t>(name.size()));
    node.kind.publish(kind);
    return segment_->used_nodes++;
  }

  void visit(std::uint32_t position, std::int64_t begin_ticks, std::int64_t end_ticks = 0) {
    RegionNode& node = segment_->nodes[position];
    node.calls.add(1);
    node.inclusive.start(begin_ticks);
    if (end_ticks != 0) node.inclusive.stop(end_ticks);
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return std::as_bytes(std::span(segment_, 1)); }

  RegionSegment* segment_ = static_cast<RegionSegment*>(
      ::mmap(nullptr, sizeof(RegionSegment), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

TEST_F(RegionTree, MergesThreadsLeavesOutMpiAndCountsOpenRegionsUntilNow) {
  const std::uint32_t first = add(add(0, RegionKind::thread), RegionKind::region, "solve");
  const std::uint32_t call = add(first, RegionKind::mpi, "MPI_Reduce");
  add(first, RegionKind::unfinished);
  const std::uint32_t second = add(add(0, RegionKind::thread), RegionKind::loop, "solve");
  visit(first, 100, 200);
  visit(first, 900);
  visit(second, 100, 130);
  visit(call, 110, 150);
  visit(add(call, RegionKind::region, "operator"), 120, 125);
  EXPECT_THAT(read_region_totals(bytes(), 1000),
              ElementsAre(FieldsAre(-1, "solve", 3, 230), FieldsAre(0, "operator", 1, 5)));
  EXPECT_THAT(read_region_totals(bytes().first(4096), 1000), testing::IsEmpty());
}

TEST_F(RegionTree, TouchesNoUnusedPage) {
  visit(add(add(0, RegionKind::thread), RegionKind::region, "solve"), 1, 2);
  ASSERT_EQ(read_region_totals(bytes(), 3).size(), 1);
  std::vector<unsigned char> pages(sizeof(RegionSegment) / 4096 + 1);
  ASSERT_EQ(::mincore(segment_, sizeof *segment_, pages.data()), 0);
  EXPECT_EQ(std::count(pages.begin(), pages.end(), 1), 2);
}

TEST_F(RegionTree, StaysWithinItsLimitsWhateverWasWritten) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc*,bugprone-random-*): the same bytes every time.
  // Mostly plausible, or the reader would discard everything at once.
  const auto pick = [&](std::uint64_t plausible) {
    return static_cast<std::uint32_t>(random() % 500 == 0 ? random() : plausible);
  };
  segment_->used_nodes = segment_->used_name_bytes = UINT32_MAX;
  for (std::uint32_t position = 0; position < most_region_nodes; ++position) {
    RegionNode& node = segment_->nodes[position];
    node.kind.set(static_cast<RegionKind>(pick(position % 400 == 0 ? 1 : 2 + random() % 8)));
    node.parent.set(pick(position - 1));
    node.name_offset.set(pick(position));
    segment_->names[position] = static_cast<char>(random());
    node.name_bytes.set(pick(position < 2000 ? 1 : most_region_name_bytes));
    node.calls.set(static_cast<std::int64_t>(random()));
    node.inclusive.start(static_cast<std::int64_t>(random()));
  }
  const std::vector<RegionTotal> totals = read_region_totals(bytes(), INT64_MAX);
  std::vector<std::uint32_t> depths;
  std::size_t name_bytes = 0;
  for (const RegionTotal& total : totals) {
    ASSERT_TRUE(total.parent >= -1 && total.parent < std::ssize(depths));
    ASSERT_TRUE(total.calls >= 0 && total.inclusive_ticks >= 0);
    depths.push_back(total.parent < 0 ? 1 : depths[static_cast<std::size_t>(total.parent)] + 1);
    ASSERT_LE(depths.back(), most_region_depth);
    name_bytes += total.name.size();
  }
  EXPECT_GT(totals.size(), 1000);
  EXPECT_LE(name_bytes, most_bytes_of_all_region_names);
}

}  // namespace
}  // namespace jobcard
