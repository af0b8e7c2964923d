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
    return positions_.try_emplace(key_of(parent, name), positions_.size()).first->second;
  }
  [[nodiscard]] bool contains(std::int32_t parent, std::string_view name) const {
    return positions_.contains(key_of(parent, name));
  }

 private:
  static std::string key_of(std::int32_t parent, std::string_view name) {
    return std::string(reinterpret_cast<const char*>(&parent), sizeof parent).append(name);
  }

  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace jobcard
