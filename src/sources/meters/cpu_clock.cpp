// The frequency of the job's CPUs as cpufreq gives it, weighted by their busy time.

#include <map>
#include <utility>

#include "model/scan.hpp"
#include "os/clock.hpp"
#include "sources/meters/attributes.hpp"
#include "sources/meters/kinds.hpp"

namespace jobcard {
namespace {

std::string cpu_folder(std::int64_t cpu) { return "/sys/devices/system/cpu/cpu" + std::to_string(cpu); }
std::string gauge_path(std::int64_t cpu) { return cpu_folder(cpu) + "/cpufreq/scaling_cur_freq"; }

Reading positive(std::string_view text) {
  const Reading number = take_integer(text);
  return number > Reading(0) ? number : std::nullopt;
}

/// `cpuinfo_max_freq` will not do: with most drivers it includes the boost.
Reading read_base_khz(const SystemRoot& root) {
  const std::string folder = cpu_folder(0);
  if (const Reading khz = positive(read_word(root, folder + "/cpufreq/base_frequency"))) return khz;
  if (const auto mhz = parse_number<int>(read_word(root, folder + "/acpi_cppc/nominal_freq"));
      mhz && *mhz > 0)
    return *mhz * std::int64_t{1000};
  const std::string steps = read_word(root, folder + "/cpufreq/scaling_available_frequencies");
  Reading highest_khz;
  for (std::string_view text = steps; !text.empty();)
    highest_khz = std::max(highest_khz, positive(take_word(text)));
  // ACPI lists the boost as a step 1 MHz above the nominal one.
  if (highest_khz && *highest_khz % 10'000 == 1000) *highest_khz -= 1000;
  return highest_khz;
}

class CpuClock : public Meter {
 public:
  explicit CpuClock(const SystemRoot& root) : root_(root), base_khz_(read_base_khz(root)) {}

  void read(MeterRecord& record, const MeterMoment& moment) override {
    busy_.clear();
    for (const CpuRecord* times : moment.cpus) {
      if (!times->cpu || !times->user_us) continue;
      Cpu& cpu = cpus_[*times->cpu];
      cpu.number = *times->cpu;
      const std::int64_t busy_us = *times->user_us + times->system_us.value_or(0);
      cpu.growth_us = busy_us - std::exchange(cpu.busy_us, busy_us).value_or(busy_us);
      if (cpu.growth_us > 0) busy_.push_back(&cpu);
    }
    refresh_a_few();
    for (const Cpu* cpu : busy_) {
      if (!cpu->khz) continue;
      span_us_ += cpu->growth_us;
      megacycles_ += to_seconds(cpu->growth_us) * static_cast<double>(*cpu->khz) / 1000;
    }
    record.base_clock_khz = base_khz_;
    record.clock_span_us = span_us_;
    record.clock_megacycles = static_cast<std::int64_t>(megacycles_);
  }

 private:
  struct Cpu {
    std::int64_t number = 0;
    std::optional<KernelFile> gauge;
    Reading khz;
    std::int64_t turn = 0;  ///< When it was last read.
    Reading busy_us;
    std::int64_t growth_us = 0;
  };

  /// Those that have waited longest; the others keep their last value.
  void refresh_a_few() {
    const auto few = std::min<std::ptrdiff_t>(4, std::ssize(busy_));
    std::partial_sort(busy_.begin(), busy_.begin() + few, busy_.end(),
                      [](const Cpu* one, const Cpu* other) { return one->turn < other->turn; });
    // Before Linux 5.18, a read on x86 may sleep for 10 ms.
    const std::int64_t deadline_us = monotonic_us() + 5 * millisecond_us;
    for (auto next = busy_.begin(); next != busy_.begin() + few; ++next) {
      Cpu& cpu = **next;
      if (!cpu.gauge) cpu.gauge.emplace(root_, gauge_path(cpu.number));
      cpu.khz = positive(cpu.gauge->read().value_or(""));
      cpu.turn = ++turns_;
      if (monotonic_us() > deadline_us) break;
    }
  }

  SystemRoot root_;
  Reading base_khz_;
  std::map<std::int64_t, Cpu> cpus_;
  std::vector<Cpu*> busy_;
  std::int64_t turns_ = 0;
  std::int64_t span_us_ = 0;
  double megacycles_ = 0;
};

}  // namespace

FoundMeter find_cpu_clock(const SystemRoot& root) {
  if (!root.has(gauge_path(0))) return absent_meter("this node has no cpufreq driver");
  if (::access(root.path(gauge_path(0)).c_str(), R_OK) != 0) {
    if (const Failure failure =
            check_number_file(root, gauge_path(0), "An administrator would let users read it."))
      return unreadable_meter(*failure);
  }
  return working_meter(std::make_unique<CpuClock>(root), "of the job's CPUs, weighted by their busy time");
}

}  // namespace jobcard
