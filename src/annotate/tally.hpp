#pragma once
// What a report shows, for one rank or for several: a tree whose rows hold a few figures.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "segments/path_index.hpp"

namespace jobcard {

/// A figure over the ranks that have it.
struct Spread {
  std::int64_t count = 0;
  double min = 0;
  double max = 0;
  double sum = 0;

  static Spread of(double value) { return {1, value, value, value}; }
  /// Adds to the figure of a single rank.
  void add(double more) { *this = of(sum + more); }
  void merge(const Spread& other);
  [[nodiscard]] double mean() const { return sum / static_cast<double>(count); }
};

class Tally {
 public:
  struct Row {
    std::int32_t parent;  ///< An earlier row, or -1.
    std::string name;
    std::array<Spread, 4> figures;  ///< Each report gives them their meaning.
  };

  struct Coverage {
    std::int32_t ranks = 1;
    bool is_news = false;  ///< Some rank has done something since this report was last written.
    bool is_cut = false;   ///< The ranks had too many different paths.
  };

  /// Adds the row if it is new.
  std::int32_t position_of(std::int32_t parent, std::string_view name);
  Row& operator[](std::int32_t position) { return rows_[static_cast<std::size_t>(position)]; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  /// The rows under each row, and last those at the top.
  [[nodiscard]] std::vector<std::vector<std::size_t>> children() const;

  [[nodiscard]] std::string pack() const;
  /// Adds what other ranks packed. False if that is malformed.
  bool merge(std::string_view packed);

  Coverage coverage;

 private:
  std::vector<Row> rows_;
  PathIndex paths_;
};

/// The most rows of all ranks together, and so the most bytes that they pack into.
inline constexpr std::size_t most_tally_rows = 1U << 17U;
inline constexpr std::size_t most_packed_bytes = most_tally_rows * 1024;

}  // namespace jobcard
