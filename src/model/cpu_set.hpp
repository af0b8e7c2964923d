#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jobcard {

/// Hardware threads, by the kernel's numbers.
class CpuSet {
 public:
  /// The most that Linux can be built for.
  static constexpr int capacity = 8192;

  /// Reads the kernel's list syntax, "0-3,8". Malformed items are left out.
  static CpuSet parse(std::string_view list);

  void insert(int cpu);
  void merge(const CpuSet& other);
  [[nodiscard]] bool contains(std::int64_t cpu) const;
  [[nodiscard]] int count() const;
  [[nodiscard]] std::vector<int> members() const;
  [[nodiscard]] std::string list() const;

 private:
  std::vector<bool> has_;  ///< As long as the highest member needs.
};

/// Ascending numbers in the kernel's list syntax.
std::string format_ranges(const std::vector<int>& ascending);

}  // namespace jobcard
