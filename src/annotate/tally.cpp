#include "annotate/tally.hpp"

#include <algorithm>
#include <cstring>

namespace jobcard {
namespace {

/// A name follows it.
struct PackedRow {
  std::int32_t parent;
  std::uint32_t name_bytes;
  decltype(Tally::Row::figures) figures;
};

template <class Value>
void append(std::string& packed, const Value& value) {
  packed.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class Value>
bool take(std::string_view& packed, Value& value) {
  if (packed.size() < sizeof value) return false;
  std::memcpy(&value, packed.data(), sizeof value);
  packed.remove_prefix(sizeof value);
  return true;
}

}  // namespace

void Spread::merge(const Spread& other) {
  if (other.count == 0) return;
  min = count == 0 ? other.min : std::min(min, other.min);
  max = count == 0 ? other.max : std::max(max, other.max);
  sum += other.sum;
  count += other.count;
}

std::int32_t Tally::position_of(std::int32_t parent, std::string_view name) {
  const std::size_t position = paths_.position_of(parent, name);
  if (position == rows_.size()) rows_.push_back({parent, std::string(name), {}});
  return static_cast<std::int32_t>(position);
}

std::vector<std::vector<std::size_t>> Tally::children() const {
  std::vector<std::vector<std::size_t>> lists(rows_.size() + 1);
  for (std::size_t position = 0; position < rows_.size(); ++position) {
    const std::int32_t parent = rows_[position].parent;
    lists[parent < 0 ? rows_.size() : static_cast<std::size_t>(parent)].push_back(position);
  }
  return lists;
}

std::string Tally::pack() const {
  std::string packed;
  append(packed,
         std::array<std::int32_t, 3>{coverage.ranks, coverage.is_news ? 1 : 0, coverage.is_cut ? 1 : 0});
  for (const Row& row : rows_) {
    append(packed, PackedRow{row.parent, static_cast<std::uint32_t>(row.name.size()), row.figures});
    packed += row.name;
  }
  return packed;
}

bool Tally::merge(std::string_view packed) {
  std::array<std::int32_t, 3> theirs{};
  if (!take(packed, theirs)) return false;
  coverage = {coverage.ranks + theirs[0], coverage.is_news || theirs[1] != 0,
              coverage.is_cut || theirs[2] != 0};
  std::vector<std::optional<std::int32_t>> ours;  // For each of their rows, unless it found no room.
  for (PackedRow row{}; take(packed, row); packed.remove_prefix(row.name_bytes)) {
    if (row.name_bytes > packed.size() || row.parent >= std::ssize(ours)) return false;
    const std::string_view name = packed.substr(0, row.name_bytes);
    const auto parent = row.parent < 0 ? std::optional(-1) : ours[static_cast<std::size_t>(row.parent)];
    if (!parent || (rows_.size() >= most_tally_rows && !paths_.contains(*parent, name))) {
      coverage.is_cut = true;
      ours.emplace_back();
      continue;
    }
    const std::int32_t position = position_of(*parent, name);
    ours.emplace_back(position);
    for (std::size_t figure = 0; figure < row.figures.size(); ++figure)
      (*this)[position].figures[figure].merge(row.figures[figure]);
  }
  return packed.empty();
}

}  // namespace jobcard
