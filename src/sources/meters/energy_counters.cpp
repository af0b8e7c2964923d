#include "sources/meters/energy_counters.hpp"

#include <algorithm>
#include <utility>

#include "model/scan.hpp"

namespace jobcard {
namespace {

class CounterSum : public EnergySource {
 public:
  CounterSum(std::vector<EnergyCounter> counters, Reading MeterRecord::* member, EnergyNames names)
      : counters_(std::move(counters)), member_(member), names_(names), now_uj_(counters_.size()) {}

  [[nodiscard]] std::string_view name() const override {
    return has_memory_ ? names_.with_memory : names_.plain;
  }
  [[nodiscard]] Reading MeterRecord::* member() const override { return member_; }

  EnergyStep advance_to(std::int64_t time_us) override {
    // After a failed read, or while the counters stand still, the next step covers this one too.
    if (!read_all()) return {};
    const bool first = before_uj_.empty();
    if (!first && (time_us <= before_us_ || now_uj_ == before_uj_)) return {};
    const EnergyStep step = first || any_at_zero() ? EnergyStep{} : step_over(time_us - before_us_);
    before_uj_ = now_uj_;
    before_us_ = time_us;
    return step;
  }

  bool shows_zero() { return read_all() && any_at_zero(); }

 private:
  bool read_all() {
    for (std::size_t index = 0; index < counters_.size(); ++index) {
      const Reading now_uj = counters_[index].read_uj();
      if (!now_uj || *now_uj < 0) return false;
      now_uj_[index] = *now_uj;
      // Some processors list memory that they do not measure.
      has_memory_ = has_memory_ || (counters_[index].is_memory && *now_uj > 0);
    }
    return true;
  }

  [[nodiscard]] bool any_at_zero() const {
    for (std::size_t index = 0; index < counters_.size(); ++index) {
      if (!counters_[index].is_memory && now_uj_[index] == 0) return true;
    }
    return false;
  }

  [[nodiscard]] EnergyStep step_over(std::int64_t elapsed_us) const {
    Reading sum_uj;
    for (std::size_t index = 0; index < counters_.size(); ++index) {
      const Reading more_uj = energy_between(counters_[index], before_uj_[index], now_uj_[index], elapsed_us);
      if (!more_uj) return {};
      add_known(sum_uj, more_uj);
    }
    return {sum_uj.value_or(0), elapsed_us};
  }

  std::vector<EnergyCounter> counters_;
  Reading MeterRecord::* member_;
  EnergyNames names_;
  std::vector<std::int64_t> now_uj_;
  std::vector<std::int64_t> before_uj_;
  std::int64_t before_us_ = 0;
  bool has_memory_ = false;
};

}  // namespace

EnergyCounter energy_counter_in(const SystemRoot& root, const std::string& path, std::int64_t unit_uj) {
  return {[file = std::make_shared<KernelFile>(root, path), unit_uj]() -> Reading {
    std::string_view text = file->read().value_or("");
    const Reading count = take_integer(text);
    std::int64_t energy_uj = 0;
    if (!count || __builtin_mul_overflow(*count, unit_uj, &energy_uj)) return std::nullopt;
    return energy_uj;
  }};
}

Reading energy_between(const EnergyCounter& counter, std::int64_t before_uj, std::int64_t now_uj,
                       std::int64_t elapsed_us) {
  if (!counter.range_uj) return now_uj >= before_uj ? Reading(now_uj - before_uj) : std::nullopt;
  // Above what any package or its memory draws. No counter turns within the default interval.
  const std::int64_t most_watts = counter.is_memory ? 300 : 1000;
  if (elapsed_us > std::max(*counter.range_uj / most_watts, 2 * second_us)) return std::nullopt;
  if (now_uj >= before_uj) return now_uj - before_uj;
  // A fall is a wrap only if the top was within reach. The reads are a little off the times given.
  const std::int64_t wrapped_uj = *counter.range_uj - before_uj + now_uj;
  const bool in_reach = before_uj <= *counter.range_uj && wrapped_uj <= most_watts * (elapsed_us + second_us);
  return in_reach ? Reading(wrapped_uj) : std::nullopt;
}

FoundEnergy sum_of_counters(std::vector<EnergyCounter> counters, Reading MeterRecord::* member,
                            EnergyNames names) {
  auto sum = std::make_unique<CounterSum>(std::move(counters), member, names);
  const Failure doubt =
      sum->shows_zero() ? Error{"a counter stands at 0", "", "Energy is unknown until it moves."} : Failure();
  return {std::move(sum), doubt};
}

}  // namespace jobcard
