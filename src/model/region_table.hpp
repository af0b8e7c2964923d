#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/records.hpp"

namespace jobcard {

/// Region trees of several processes as one, with siblings in the order in which they first came.
class RegionTable {
 public:
  /// A path's number. The top has no row.
  using Path = std::size_t;
  static constexpr Path top = 0;

  explicit RegionTable(std::size_t most_paths = SIZE_MAX) : most_paths_(most_paths) {}

  /// Nothing if the path is new and there is no room.
  std::optional<Path> add(Path parent, const RegionRecord& region);
  /// Takes rows as `rows` gives them.
  void add(std::span<const RegionRecord> regions);

  [[nodiscard]] std::vector<RegionRecord> rows() const;
  [[nodiscard]] bool overflowed() const { return overflowed_; }

 private:
  struct Node {
    RegionRecord region;
    std::vector<Path> children;
  };

  std::size_t most_paths_;
  std::vector<Node> nodes_{1};
  std::map<std::pair<Path, std::string>, Path> paths_;
  bool overflowed_ = false;
};

}  // namespace jobcard
