#include "sources/gpus/amd_metrics.hpp"

#include <array>

#include "sources/gpus/readings.hpp"

namespace jobcard {
namespace {

/// `count` little-endian numbers of `width` bytes. All ones stands for one that the chip lacks.
struct Numbers {
  std::string_view table;
  std::size_t offset;
  std::size_t width;
  std::size_t count = 1;

  [[nodiscard]] Reading at(std::size_t index) const {
    const std::size_t begin = offset + index * width;
    if (index >= count || begin + width > table.size()) return std::nullopt;
    const std::string_view bytes = table.substr(begin, width);
    if (bytes.find_first_not_of('\xff') == std::string_view::npos) return std::nullopt;
    std::uint64_t value = 0;
    for (std::size_t place = width; place-- > 0;)
      value = value << 8U | static_cast<unsigned char>(bytes[place]);
    return known(value);
  }

  /// The sum or the mean of those that are there.
  [[nodiscard]] Reading combined(bool as_sum) const {
    Reading sum;
    std::int64_t present = 0;
    for (std::size_t index = 0; index < count; ++index) {
      const Reading value = at(index);
      add_known(sum, value);
      present += value ? 1 : 0;
    }
    return as_sum ? sum : scaled(sum, 1, present);
  }
};

constexpr int first_revision = 3;
constexpr int tagged_revision = 9;
constexpr int no_tag = -1;

struct Figure {
  Reading AmdMetrics::* member = nullptr;
  std::size_t width = 0;
  std::array<std::uint16_t, 6> offsets{};  ///< In 1.3 to 1.8; 0 where it is not.
  int tag = no_tag;                        ///< In 1.9.
  std::size_t count = 1;
  bool is_sum = false;
};

using M = AmdMetrics;
constexpr auto figures = std::to_array<Figure>({
    {&M::time_ns, 8, {32, 32, 96, 24, 32, 32}, 8},
    {&M::edge_c, 2, {4, 0, 0, 0, 0, 0}, no_tag},
    {&M::hotspot_c, 2, {6, 4, 4, 4, 4, 4}, 0},
    {&M::memory_c, 2, {8, 6, 6, 6, 6, 6}, 1},
    {&M::power_w, 2, {22, 10, 10, 10, 10, 10}, 3},
    {&M::energy_steps, 8, {24, 24, 88, 16, 24, 24}, 7},
    {&M::busy_percent, 2, {16, 12, 12, 12, 12, 12}, 4},
    {&M::memory_busy_percent, 2, {18, 14, 14, 14, 14, 14}, 5},
    {&M::video_percent, 2, {20, 0, 0, 0, 0, 0}, no_tag},
    {&M::video_percent, 2, {0, 16, 16, 408, 440, 456}, 42, 4},
    {&M::busy_sum, 4, {80, 56, 120, 68, 76, 76}, 20},
    {&M::memory_busy_sum, 4, {84, 60, 124, 72, 80, 80}, 21},
    {&M::clock_mhz, 2, {54, 0, 0, 0, 0, 0}, no_tag},
    {&M::clock_mhz, 2, {0, 240, 312, 264, 296, 296}, 33, 8},
    {&M::soc_clock_mhz, 2, {56, 256, 328, 280, 312, 312}, 34},
    {&M::memory_clock_mhz, 2, {58, 280, 352, 304, 336, 336}, 37},
    {&M::voltage_mv, 2, {106, 0, 0, 0, 0, 0}, no_tag},
    {&M::throttle_mask, 8, {112, 0, 0, 0, 0, 0}, no_tag},
    {&M::ticks, 4, {0, 0, 0, 32, 40, 40}, 9},
    {&M::alarm_ticks, 4, {0, 0, 0, 36, 44, 44}, 10},
    {&M::power_ticks, 4, {0, 0, 0, 40, 48, 48}, 11},
    {&M::heat_ticks, 4, {0, 0, 0, 44, 52, 52}, 12},
    {&M::memory_heat_ticks, 4, {0, 0, 0, 52, 60, 60}, 14},
    {&M::link_read_kib, 8, {0, 104, 176, 128, 136, 136}, 29, 8, true},
    {&M::link_written_kib, 8, {0, 168, 240, 192, 200, 200}, 30, 8, true},
    {&M::partitions, 2, {0, 0, 0, 306, 338, 338}, 38},
});

constexpr std::size_t most_dies = 8;

AmdMetrics parse_fixed(std::string_view table, std::size_t column, AmdPartition partition) {
  // A table of another size is laid out in some other way, whatever its version says.
  constexpr std::array<std::size_t, 6> sizes{120, 288, 360, 1664, 2208, 3872};
  constexpr std::array<std::size_t, 6> first_partition{0, 0, 0, 312, 344, 344};
  constexpr std::array<std::size_t, 6> partition_size{0, 0, 0, 168, 232, 440};
  AmdMetrics metrics;
  if (table.size() != sizes.at(column)) return metrics;
  for (const Figure& figure : figures) {
    const std::size_t offset = figure.offsets.at(column);
    if (offset != 0)
      metrics.*figure.member = Numbers{table, offset, figure.width, figure.count}.combined(figure.is_sum);
  }
  if (first_partition.at(column) != 0) {
    const std::size_t offset = first_partition.at(column) + partition.number * partition_size.at(column);
    metrics.partition_busy_percent =
        Numbers{table, offset, 4, std::min(partition.dies, most_dies)}.combined(false);
  }
  return metrics;
}

/// A count of entries, each a 64-bit tag and its values, without padding.
AmdMetrics parse_tagged(std::string_view table, AmdPartition partition) {
  constexpr int busy_by_die_tag = 40;
  constexpr std::size_t tag_size = 8;
  AmdMetrics metrics;
  std::size_t offset = 8;
  for (std::int64_t left = Numbers{table, 4, 4}.at(0).value_or(0); left > 0; --left) {
    const Reading tag = Numbers{table, offset, tag_size}.at(0);
    if (!tag) return {};
    const auto bits = static_cast<std::size_t>(*tag);
    const auto id = static_cast<int>(bits >> 10U & 0x3ffU);
    const std::size_t type = bits >> 20U & 0xfU;  // Unsigned and signed by turns, of 1, 2, 4 and 8 bytes.
    const Numbers values{table, offset + tag_size, std::size_t{1} << (type / 2), bits & 0x3ffU};
    offset = values.offset + values.width * values.count;
    if (type > 7 || offset > table.size()) return {};
    for (const Figure& figure : figures) {
      if (figure.tag == id)
        metrics.*figure.member = figure.count > 1 ? values.combined(figure.is_sum) : values.at(0);
    }
    const std::size_t first_die = partition.number * partition.dies;
    if (id == busy_by_die_tag && first_die + partition.dies <= values.count) {
      metrics.partition_busy_percent =
          Numbers{table, values.offset + first_die * values.width, values.width, partition.dies}.combined(
              false);
    }
  }
  return metrics;
}

}  // namespace

AmdMetrics parse_amd_metrics(std::string_view table, AmdPartition partition) {
  const auto size = static_cast<std::size_t>(Numbers{table, 0, 2}.at(0).value_or(0));
  const std::int64_t revision = Numbers{table, 3, 1}.at(0).value_or(0);
  if (size > table.size() || Numbers{table, 2, 1}.at(0) != 1 || revision < first_revision ||
      revision > tagged_revision)
    return {};
  table = table.substr(0, size);
  if (revision == tagged_revision) return parse_tagged(table, partition);
  return parse_fixed(table, static_cast<std::size_t>(revision - first_revision), partition);
}

}  // namespace jobcard
