
#include <algorithm>
#include <cctype>
#include <map>

#include "findings/gpus.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/scan.hpp"

namespace jobcard::rules {
namespace {

/// The best that busy GPUs of one model reached in this job.
struct Best {
  Reading clock_khz;
  Reading power_cap_mw;
};

struct Slowdown {
  std::string why;
  double lost_share = 0;
};

std::optional<Slowdown> slowdown_of(const GpuSummary& gpu, const Best& best, const Thresholds& limits) {
  const GpuRecord& mean = gpu.figures.mean;
  const Figure speed = ratio(as_figure(mean.clock_khz), as_figure(best.clock_khz));
  const std::string clock = speed && *speed < 0.95 ? formatted(", at {} MHz where another ran at {}",
                                                               *mean.clock_khz / 1000, *best.clock_khz / 1000)
                                                   : "";
  const double lost_share = std::max(1 - speed.value_or(1), 0.1);
  if (const Figure percent = as_percent(mean.impaired_millipercent);
      percent >= Figure(limits.throttled_gpu_percent)) {
    const Reading hottest = gpu.figures.maximum.temperature_millidegrees;
    const std::string heat = hottest ? formatted("heat (up to {} C)", *hottest / 1000) : "heat";
    return Slowdown{formatted("by {} for {} of the time{}",
                              list_contains(mean.throttle_causes, "heat") ? heat : "a hardware signal",
                              format_percent(percent), clock),
                    lost_share};
  }
  const Figure cap_share = ratio(as_figure(mean.power_cap_mw), as_figure(best.power_cap_mw));
  if (as_percent(mean.throttled_millipercent) < Figure(limits.throttled_gpu_percent) ||
      cap_share.value_or(1) > 0.9 || speed.value_or(1) > 0.9)
    return std::nullopt;
  return Slowdown{formatted("by a power cap of {} W where others have {}{}", *mean.power_cap_mw / 1000,
                            *best.power_cap_mw / 1000, clock),
                  lost_share};
}

bool is_host_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  });
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  const auto is_busy = [&](const GpuSummary& gpu) {
    return busy_percent(job, gpu) >= Figure(limits.starved_gpu_percent);
  };
  std::map<std::string_view, Best> best_by_model;
  for (const GpuSummary& gpu : job.hardware.gpus) {
    if (!is_busy(gpu)) continue;
    const GpuRecord& mean = gpu.figures.mean;
    Best& best = best_by_model[mean.name];
    best.clock_khz = std::max(best.clock_khz, mean.clock_khz);
    if (mean.power_is_shared != 1) best.power_cap_mw = std::max(best.power_cap_mw, mean.power_cap_mw);
  }
  std::vector<GpuPlace> slowed;
  Slowdown worst;
  GpuPlace worst_place{};
  for (const GpuSummary& gpu : job.hardware.gpus) {
    const auto slowdown =
        is_busy(gpu) ? slowdown_of(gpu, best_by_model[gpu.figures.mean.name], limits) : std::nullopt;
    if (!slowdown) continue;
    slowed.push_back(place_of(gpu));
    if (slowdown->lost_share <= worst.lost_share) continue;
    worst = *slowdown;
    worst_place = place_of(gpu);
  }
  if (slowed.empty()) return std::nullopt;
  Finding finding{formatted("{} was slowed {}.", name_gpus(job, {&worst_place, 1}), worst.why),
                  "The machine is at fault, not the job. Tell its administrators"};
  if (slowed.size() > 1) finding.evidence += formatted(" In all, {} were slowed.", name_gpus(job, slowed));
  if (is_slurm_job(job) && is_host_name(worst_place.node))
    finding.paste = {
        formatted("#SBATCH --exclude={}", worst_place.node.substr(0, worst_place.node.find('.')))};
  finding.advice +=
      finding.paste.empty() ? ", and use another GPU meanwhile." : ", and avoid the node meanwhile:";
  finding.cost = share_of_job(job, worst.lost_share);
  return finding;
}

}  // namespace

extern const Rule gpu_throttled{
    "gpu-throttled",
    Judges::behaviour,
    "mpi-imbalance,mpi-bound,slow-node",
    "A busy GPU was slowed down",
    "A GPU lowers its clock when it is too hot, or when the power supply signals it to. Ranks that work in "
    "step then all go at its pace.\n"
    "Running at the power cap is what a well used GPU does. That is reported only if the cap and the clock "
    "are both lower than those of the job's other GPUs of the same model.",
    judge};

}  // namespace jobcard::rules
