#include "recording/size_budget.hpp"

#include <algorithm>
#include <cmath>

#include "model/units.hpp"

namespace jobcard {
namespace {

constexpr double job_limit_bytes = 1e9;
constexpr double reserve_share = 0.2;
constexpr double details_share = 0.1;

/// `bytes_per_doubling` each time the age doubles, from the first hour on: 7.4 times in a week.
/// It never reaches `share_bytes`, of which the first hour may take a fifth and a week two thirds.
double by_doubling(double bytes_per_doubling, double share_bytes, double age_s) {
  const double doublings = std::log2(1 + age_s / 3600);
  return doublings * std::min(bytes_per_doubling, share_bytes / (doublings + 4));
}

}  // namespace

SizeBudget::SizeBudget(std::int64_t nodes, std::int64_t interval_us)
    : node_limit_(job_limit_bytes / static_cast<double>(std::max<std::int64_t>(nodes, 1))),
      series_scale_(std::max(1.0, 1 / to_seconds(interval_us))) {}

double SizeBudget::allowed(Purse purse, std::int64_t age_us) const {
  // A head start lets the first minutes be recorded in full.
  const double age_s = to_seconds(age_us) + 120;
  switch (purse) {
    case Purse::totals: {
      // Enough for a frame every ten seconds until three quarters of the share are gone.
      constexpr double first_bytes_per_s = 64;
      const double share = 0.35 * node_limit_;
      return share * age_s / (age_s + share / first_bytes_per_s);
    }
    case Purse::overview:
      return by_doubling(1.0e6 * series_scale_, 0.15 * node_limit_, age_s);
    case Purse::details:
      return by_doubling(2.4e6 * series_scale_, details_share * node_limit_, age_s);
    case Purse::summaries:
      return by_doubling(1.0e6, 0.1 * node_limit_, age_s);
    case Purse::requested_summaries:
      // Cards are drawn from these, so a script may ask for thousands in a row.
      return 0.05 * node_limit_;
    case Purse::retired:
      // Threads end in bursts, so much of this is there from the start.
      return by_doubling(0.6e6, 0.05 * node_limit_, 15 * 3600 + age_s);
  }
  return 0;
}

double SizeBudget::left(Purse purse, std::int64_t age_us) const {
  return allowed(purse, age_us) - spent_.at(static_cast<std::size_t>(purse));
}

bool SizeBudget::spend(Purse purse, std::size_t bytes, std::int64_t age_us) {
  const auto size = static_cast<double>(bytes);
  if (left(purse, age_us) <= 0 || total_spent_ + size > (1 - reserve_share) * node_limit_) return false;
  double& spent = spent_.at(static_cast<std::size_t>(purse));
  // On thousands of nodes one row of details can be more than their whole share, and is the first to go.
  if (purse == Purse::details && spent + size > details_share * node_limit_) return false;
  spent += size;
  total_spent_ += size;
  return true;
}

bool SizeBudget::has_room_to_finish(std::size_t bytes) const {
  constexpr double bare_summary_bytes = 4096;
  return total_spent_ + static_cast<double>(bytes) + bare_summary_bytes <= node_limit_;
}

}  // namespace jobcard
