#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace jobcard {

/// Numbers the paths of a tree in the order of their first mention, so that equal paths merge.
class PathIndex {
 public:
  /// `parent` is an earlier result, or -1. A new path gets the count of those before it.
  std::size_t position_of(std::int32_t parent, std::string_view name) {
    std::string key(reinterpret_cast<const char*>(&parent), sizeof parent);
    key += name;
    return positions_.try_emplace(std::move(key), positions_.size()).first->second;
  }

 private:
  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace jobcard
