// The frequency of Intel's caches and interconnect: the mean of the node's domains.

#include <utility>

#include "model/scan.hpp"
#include "sources/meters/attributes.hpp"
#include "sources/meters/kinds.hpp"

namespace jobcard {
namespace {

class UncoreClock : public Meter {
 public:
  explicit UncoreClock(std::vector<KernelFile> gauges) : gauges_(std::move(gauges)) {}

  void read(MeterRecord& record, const MeterMoment& moment) override {
    const std::int64_t elapsed_us =
        moment.time_us - std::exchange(before_us_, moment.time_us).value_or(moment.time_us);
    if (const auto khz = elapsed_us > 0 ? read_mean_khz() : std::nullopt) {
      span_us_ += elapsed_us;
      megacycles_ += to_seconds(elapsed_us) * *khz / 1000;
    }
    record.uncore_span_us = span_us_;
    record.uncore_megacycles = static_cast<std::int64_t>(megacycles_);
  }

 private:
  std::optional<double> read_mean_khz() {
    double sum_khz = 0;
    for (KernelFile& gauge : gauges_) {
      const auto khz = parse_number<int>(trim(gauge.read().value_or("")));
      if (!khz || *khz <= 0) return std::nullopt;
      sum_khz += *khz;
    }
    return sum_khz / static_cast<double>(gauges_.size());
  }

  std::vector<KernelFile> gauges_;
  Reading before_us_;
  std::int64_t span_us_ = 0;
  double megacycles_ = 0;
};

}  // namespace

FoundMeter find_uncore_clock(const SystemRoot& root) {
  const std::string folder = "/sys/devices/system/cpu/intel_uncore_frequency/";
  // Newer processors have several domains in a package, and give the frequency only for those.
  for (const std::string_view prefix : {"package_", "uncore"}) {
    std::vector<KernelFile> gauges;
    for (const std::string& domain : names_in(root, folder, prefix)) {
      const std::string path = folder + domain + "/current_freq_khz";
      if (!root.has(path)) continue;
      if (const Failure failure = check_number_file(root, path, "An administrator would let users read it."))
        return unreadable_meter(*failure);
      gauges.emplace_back(root, path);
    }
    if (!gauges.empty())
      return working_meter(std::make_unique<UncoreClock>(std::move(gauges)),
                           "the mean of the node's packages");
  }
  return absent_meter("this node has no intel_uncore_frequency driver");
}

}  // namespace jobcard
