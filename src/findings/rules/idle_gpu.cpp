
#include <algorithm>
#include <map>

#include "findings/gpus.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/word_set.hpp"

namespace jobcard::rules {

extern const Rule starved_gpu;

namespace {

struct Census {
  std::vector<GpuPlace> idle;
  std::map<std::string_view, std::int64_t> others_by_node;
  std::int64_t all = 0;

  void add(GpuPlace place, bool is_idle) {
    ++all;
    if (is_idle) {
      idle.push_back(place);
    } else {
      ++others_by_node[place.node];
    }
  }
};

Cost gpus_for_the_run(const JobSummary& job, double gpus) {
  return {.gpu_s = gpus * job.job.elapsed_s.value_or(0)};
}

std::string source_of(const JobSummary& job) {
  return job.hardware.gpus.empty() ? ", according to " + job.gpu.source : "";
}

std::string advice_for_none_used(const JobSummary& job) {
  return std::string("Check that the program is built for GPUs and told to use them.") +
         (is_slurm_job(job) ? " If it needs none, drop --gres and --gpus from the request." : "");
}

/// Only UUIDs are sure to mean the same to the program as to us.
std::vector<std::string> hide_idle_ones(const JobSummary& job, const Thresholds& limits) {
  constexpr std::size_t telling_length = 12;
  const std::string_view variable = visibility_variable(job.hardware.gpus.front());
  std::string kept;
  for (const GpuSummary& gpu : job.hardware.gpus) {
    if (is_idle(job, gpu, limits)) continue;
    const std::string id = gpu.figures.mean.id.substr(0, telling_length);
    if (!id.starts_with("GPU-") || id.find_first_not_of("0123456789abcdef", 4) != std::string::npos)
      return {};
    add_words(kept, id);
  }
  if (job.nodes.size() > 1 || variable == "ZE_AFFINITY_MASK") return {};
  return {formatted("export {}={}", variable, kept)};
}

Finding unused_devices(const JobSummary& job, const Census& census, const Thresholds& limits) {
  const auto idle = std::ssize(census.idle);
  const bool none_used = idle == census.all;
  Finding finding{formatted("{} {} idle{}: {} of the job's {}, for {}.", name_gpus(job, census.idle),
                            idle == 1 ? "was" : "were", source_of(job), idle,
                            format_quantity(static_cast<double>(census.all), "GPU", "GPUs"),
                            format_duration(job.job.elapsed_s)),
                  none_used ? advice_for_none_used(job)
                            : "A program uses several GPUs only if it is written and told to."};
  finding.cost = gpus_for_the_run(job, static_cast<double>(idle));
  if (!is_slurm_job(job)) {
    finding.paste = hide_idle_ones(job, limits);
    finding.advice += " Otherwise leave the idle ones to others";
    finding.advice += finding.paste.empty() ? "." : ":";
  } else if (!none_used) {
    std::int64_t most_used = 0;
    for (const auto& [node, used] : census.others_by_node) most_used = std::max(most_used, used);
    const bool fewer_a_node = most_used * job.job.nodes.value_or(1) < census.all;
    finding.advice += fewer_a_node ? " Otherwise replace the request for GPUs with:"
                                   : " Check that it starts on every node, or ask for fewer.";
    if (fewer_a_node) finding.paste = {formatted("#SBATCH --gres=gpu:{}", most_used)};
  }
  return finding;
}

/// Utilization counts any kernel, be it of one thread. Empty if the GPU did real work, or may have.
std::string sign_of_no_work(const JobSummary& job, const GpuSummary& gpu, const Thresholds& limits) {
  const GpuRecord& mean = gpu.figures.mean;
  if (busy_percent(job, gpu) < Figure(80) || mean.utilization_is_awake == 1) return "";
  if (const Figure active = as_percent(mean.multiprocessor_activity_millipercent)) {
    return *active < limits.hollow_gpu_multiprocessor_percent
               ? "kept only " + format_percent(active) + " of the multiprocessors busy"
               : "";
  }
  const Figure power = percent_of(as_figure(mean.power_mw), as_figure(mean.power_cap_mw));
  const Figure traffic = as_percent(mean.memory_activity_millipercent);
  if (!power || !traffic || *power > limits.hollow_gpu_power_percent || *traffic >= 1 ||
      mean.power_is_shared == 1)
    return "";
  return "drew only " + format_percent(power) + " of the power cap, with no memory traffic";
}

std::optional<Finding> busy_in_name_only(const JobSummary& job, const Thresholds& limits) {
  std::vector<GpuPlace> hollow;
  std::string how;
  for (const GpuSummary& gpu : job.hardware.gpus) {
    const std::string sign = sign_of_no_work(job, gpu, limits);
    if (sign.empty()) continue;
    if (hollow.empty()) how = format_percent(busy_percent(job, gpu)) + " of the time, but " + sign;
    hollow.push_back(place_of(gpu));
  }
  if (hollow.empty()) return std::nullopt;
  return Finding{formatted("{} ran a kernel {}.", name_gpus(job, hollow), how),
                 "The kernels are tiny, or wait for something. Give each more work, as with larger batches, "
                 "or look at them with a GPU profiler.",
                 {},
                 gpus_for_the_run(job, static_cast<double>(hollow.size()))};
}

std::optional<Finding> seldom_busy(const JobSummary& job, const Census& census, const Thresholds& limits) {
  const Figure percent = job.efficiency.gpu_percent;
  const auto gpus = static_cast<double>(census.all > 0 ? census.all : job.requested.gpus.value_or(1));
  const auto is_unknown = [&](const GpuSummary& gpu) { return !busy_percent(job, gpu); };
  if (!percent || *percent >= limits.seldom_busy_gpu_percent || gpus < 1 ||
      std::ranges::any_of(job.hardware.gpus, is_unknown) || starved_gpu.judge(job, limits))
    return std::nullopt;
  Finding finding{formatted("The job's {} busy {} of the time{}.",
                            gpus == 1 ? "GPU was" : format_number(gpus) + " GPUs were",
                            format_percent(percent), source_of(job)),
                  *percent < limits.idle_gpu_percent
                      ? advice_for_none_used(job)
                      : "Do the work that needs no GPU in a job of its own, or see whether fewer GPUs, or "
                        "CPUs alone, are as fast."};
  if (*percent == 0 && (job.gpu.source == "accounting" || job.gpu.source == "sstat"))
    finding.evidence += " Slurm cannot measure MIG slices, though.";
  finding.cost = gpus_for_the_run(job, gpus * (1 - *percent / 100));
  return finding;
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  if (shows_others_gpus(job)) return std::nullopt;
  Census census;
  for (const GpuSummary& gpu : job.hardware.gpus) census.add(place_of(gpu), is_idle(job, gpu, limits));
  for (const CommentedGpu& gpu : job.gpu.devices)
    census.add({gpu.node, gpu.index.value_or(0)},
               gpu.mean_percent && *gpu.mean_percent < limits.idle_gpu_percent);
  if (!census.idle.empty()) return unused_devices(job, census, limits);
  if (auto finding = busy_in_name_only(job, limits)) return finding;
  return seldom_busy(job, census, limits);
}

}  // namespace

extern const Rule idle_gpu{
    "idle-gpu",
    Judges::request,
    "",
    "GPUs did little or nothing",
    "Asking for more GPUs does not make a program use them, and one that was built without support for them "
    "often runs on the CPU without a word. Each GPU is judged by itself, from the recording or from "
    "jobstats' comment. Slurm's accounting and Aalto's comment have only the mean of all.\n"
    "Utilization is the time in which any kernel ran, so a kernel of one thread reads 100%. A GPU is "
    "therefore also reported if almost none of its multiprocessors were busy or, where the driver does not "
    "tell that, if it drew little power and moved no memory.",
    judge};

}  // namespace jobcard::rules
