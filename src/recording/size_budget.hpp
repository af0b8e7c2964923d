#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace jobcard {

enum class Purse : std::uint8_t { summaries, requested_summaries, totals, overview, details, retired };

/// How many bytes of each kind of frame a node may have written by a given age. The allowances grow
/// ever more slowly, so that nothing need be rewritten for a job of any length to stay under 1 GB.
class SizeBudget {
 public:
  SizeBudget(std::int64_t nodes, std::int64_t interval_us);

  /// What may still be written by `age_us`. Negative while one large frame is being paid off.
  [[nodiscard]] double left(Purse purse, std::int64_t age_us) const;

  /// Takes a frame out of the budget, unless that is in debt or the frame breaks the job's limit.
  bool spend(Purse purse, std::size_t bytes, std::int64_t age_us);

  /// Whether the frames that end a recording fit. A reserve is kept for them.
  [[nodiscard]] bool has_room_to_finish(std::size_t bytes) const;
  void spend_to_finish(std::size_t bytes) { total_spent_ += static_cast<double>(bytes); }

 private:
  [[nodiscard]] double allowed(Purse purse, std::int64_t age_us) const;

  double node_limit_;
  double series_scale_;
  std::array<double, 6> spent_{};
  double total_spent_ = 0;
};

}  // namespace jobcard
