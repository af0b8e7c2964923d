// ACPI's power gauges, integrated. Only a thread of its own touches them, since firmware may never answer.

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "os/clock.hpp"
#include "sources/meters/acpi_levels.hpp"
#include "sources/meters/attributes.hpp"
#include "sources/meters/energy_source.hpp"

namespace jobcard {
namespace {

using namespace std::chrono_literals;

constexpr auto first_answer_patience = 200ms;
constexpr auto shortest_period = 100ms;
constexpr auto longest_period = 1500ms;
/// A reading stands for the time up to the next, but for no longer than this.
constexpr std::int64_t reading_lifetime_us = 5 * second_us;

struct Gauge {
  std::mutex mutex;
  std::condition_variable changed;
  bool wanted = false;
  bool closing = false;
  bool answered = false;
  Failure failure;
  std::string_view name = "ACPI meter";
  Reading MeterRecord::* member = nullptr;

  std::int64_t power_uw = 0;
  std::int64_t valid_until_us = 0;
  std::int64_t integrated_until_us = 0;
  EnergyStep integral;

  void integrate_until(std::int64_t now_us) {
    const std::int64_t span_us =
        std::max<std::int64_t>(std::min(now_us, valid_until_us) - integrated_until_us, 0);
    integral.energy_uj += static_cast<std::int64_t>(static_cast<double>(power_uw) * to_seconds(span_us));
    integral.span_us += span_us;
    integrated_until_us = now_us;
  }

  void take(const Result<std::int64_t>& reading_uw) {
    integrate_until(monotonic_us());
    power_uw = reading_uw ? *reading_uw : 0;
    valid_until_us = reading_uw ? integrated_until_us + reading_lifetime_us : 0;
  }
};

/// The widest level that shows power.
std::optional<AcpiLevel> choose_level(Gauge& gauge, std::vector<AcpiLevel> levels) {
  Failure first_failure;
  for (AcpiLevel& level : levels) {
    const auto power_uw = level.read_uw();
    if (!power_uw && !first_failure) first_failure = power_uw.error();
    if (!power_uw) continue;
    const std::scoped_lock lock(gauge.mutex);
    gauge.name = level.name;
    gauge.member = level.member;
    gauge.take(power_uw);
    return std::move(level);
  }
  const std::scoped_lock lock(gauge.mutex);
  gauge.failure = first_failure.value_or(Error{"it is not known what the ACPI power meters cover"});
  return std::nullopt;
}

void read_until_closed(const std::shared_ptr<Gauge>& gauge, const SystemRoot& root,
                       const std::vector<std::string>& folders) {
  auto level = choose_level(*gauge, list_acpi_levels(root, folders));
  std::unique_lock lock(gauge->mutex);
  gauge->answered = true;
  gauge->changed.notify_all();
  while (level) {
    gauge->changed.wait_for(lock, shortest_period, [&] { return gauge->closing; });
    gauge->changed.wait_for(lock, longest_period, [&] { return gauge->wanted || gauge->closing; });
    if (gauge->closing) return;
    gauge->wanted = false;
    lock.unlock();
    const auto power_uw = level->read_uw();
    lock.lock();
    gauge->take(power_uw);
  }
}

class AcpiPower : public EnergySource {
 public:
  explicit AcpiPower(std::shared_ptr<Gauge> gauge) : gauge_(std::move(gauge)) {}
  AcpiPower(const AcpiPower&) = delete;
  AcpiPower& operator=(const AcpiPower&) = delete;
  ~AcpiPower() override {
    const std::scoped_lock lock(gauge_->mutex);
    gauge_->closing = true;
    gauge_->changed.notify_all();
  }

  [[nodiscard]] std::string_view name() const override {
    const std::scoped_lock lock(gauge_->mutex);
    return gauge_->name;
  }
  [[nodiscard]] Reading MeterRecord::* member() const override {
    const std::scoped_lock lock(gauge_->mutex);
    return gauge_->member;
  }

  EnergyStep advance_to(std::int64_t time_us) override {
    const std::scoped_lock lock(gauge_->mutex);
    const std::int64_t now_us = monotonic_us();
    gauge_->integrate_until(now_us);
    gauge_->wanted = true;
    gauge_->changed.notify_all();
    const EnergyStep step = std::exchange(gauge_->integral, {});
    const Reading before_us = std::exchange(before_us_, time_us);
    const std::int64_t own_elapsed_us = now_us - std::exchange(own_before_us_, now_us);
    if (!before_us || time_us <= *before_us || step.span_us == 0) return {};
    // A sample's time is a little before this call, so the step is fitted to the sample's interval.
    const std::int64_t span_us =
        step.span_us >= own_elapsed_us ? time_us - *before_us : std::min(step.span_us, time_us - *before_us);
    const double watts = static_cast<double>(step.energy_uj) / static_cast<double>(step.span_us);
    return {static_cast<std::int64_t>(watts * static_cast<double>(span_us)), span_us};
  }

 private:
  std::shared_ptr<Gauge> gauge_;
  Reading before_us_;
  std::int64_t own_before_us_ = 0;
};

}  // namespace

FoundEnergy find_acpi_meters(const SystemRoot& root) {
  const std::vector<std::string> folders = hwmon_folders_of(root, "power_meter");
  if (folders.empty()) return {};
  const auto gauge = std::make_shared<Gauge>();
  try {
    // Detached, because a thread stuck in the kernel could never be joined.
    std::thread(read_until_closed, gauge, root, folders).detach();
  } catch (const std::system_error& error) {
    return {nullptr, Error{"cannot read the ACPI power meter", error.what()}};
  }
  std::unique_lock lock(gauge->mutex);
  const bool answered = gauge->changed.wait_for(lock, first_answer_patience, [&] { return gauge->answered; });
  if (gauge->failure) return {nullptr, gauge->failure};
  return {
      std::make_unique<AcpiPower>(gauge),
      answered ? Failure() : Error{"the firmware is slow to answer", "", "Energy is unknown until it does."}};
}

}  // namespace jobcard
