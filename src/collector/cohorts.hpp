#pragma once

#include <algorithm>
#include <list>
#include <string>

#include "model/units.hpp"

namespace jobcard {

/// What keeps profiles apart, so that a card can be narrowed to a step or a command.
struct CohortKey {
  std::string step;
  std::int64_t command = 0;
  std::int64_t world_size = 0;

  bool operator==(const CohortKey&) const = default;
};

struct CohortSpan {
  CohortKey key;
  std::int64_t start_us;
  std::int64_t time_us;

  template <class Record>
  void label(Record& record) const {
    record.start_us = start_us;
    record.time_us = time_us;
    record.step = key.step;
  }
};

/// Processes of one key that ran at the same time, as the ranks of a launch do. Their profiles are summed,
/// so that a recording grows with neither their number nor, past a point, that of the launches.
/// `Totals` has `add(const Totals&)`.
template <class Totals>
class Cohorts {
 public:
  struct Cohort : CohortSpan {
    std::int64_t living = 0;
    Totals of_ended{};
  };

  /// The cohort lasts at least until its `living` is 0.
  Cohort& join(const CohortKey& key, std::int64_t start_us) {
    const auto open = std::find_if(all_.rbegin(), all_.rend(), [&](const Cohort& cohort) {
      return cohort.key == key && (cohort.living > 0 || cohort.time_us > start_us);
    });
    const bool is_new = open == all_.rend();
    if (is_new && all_.size() >= most_apart) fold_two();
    Cohort& cohort = is_new ? all_.emplace_back(Cohort{{key, start_us, start_us}}) : *open;
    cohort.start_us = std::min(cohort.start_us, start_us);
    ++cohort.living;
    return cohort;
  }

  [[nodiscard]] const std::list<Cohort>& all() const { return all_; }

 private:
  static constexpr std::size_t most_apart = 32;

  void fold_two() {
    if (!fold_oldest([](const CohortKey& one, const CohortKey& other) { return one == other; }))
      fold_oldest(
          [](const CohortKey& one, const CohortKey& other) { return one.world_size == other.world_size; });
  }

  template <class Alike>
  bool fold_oldest(const Alike& alike) {
    for (auto later = all_.begin(); later != all_.end(); ++later) {
      const auto earlier = std::find_if(all_.begin(), later, [&](const Cohort& cohort) {
        return cohort.living == 0 && alike(cohort.key, later->key);
      });
      if (earlier == later || later->living > 0) continue;
      earlier->of_ended.add(later->of_ended);
      earlier->time_us = std::max(earlier->time_us, later->time_us);
      if (earlier->key.step != later->key.step) earlier->key.step.clear();
      all_.erase(later);
      return true;
    }
    return false;
  }

  std::list<Cohort> all_;
};

}  // namespace jobcard
