
#include "findings/gpus.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  constexpr std::int64_t most_rises_of_a_reservation = 4;
  const bool failed = job.job.state == "FAILED";
  std::vector<GpuPlace> full;
  Figure fullest_percent;
  bool grew = false;
  const auto take = [&](GpuPlace place, Figure percent, bool has_grown) {
    if (percent <
        Figure(has_grown || failed ? limits.full_gpu_memory_percent : limits.reserved_gpu_memory_percent))
      return;
    full.push_back(place);
    fullest_percent = std::max(fullest_percent, percent);
    grew = grew || has_grown;
  };
  for (const GpuSummary& gpu : job.hardware.gpus) {
    // Outside a scheduler, another's program may have filled it.
    const GpuRecord& most = gpu.figures.maximum;
    const Figure own_share = ratio(as_figure(most.job_memory_bytes), as_figure(most.memory_used_bytes));
    if (own_share.value_or(is_idle(job, gpu, limits) ? 0 : 1) < 0.25) continue;
    take(place_of(gpu), memory_percent_of(gpu.figures).maximum,
         gpu.figures.mean.memory_rises > most_rises_of_a_reservation);
  }
  for (const CommentedGpu& gpu : job.gpu.devices)
    take({gpu.node, gpu.index.value_or(0)}, gpu.memory_max_percent, false);
  if (full.empty()) return std::nullopt;
  Finding finding{
      formatted("The memory of {} {} {} full{}.", name_gpus(job, full), grew ? "grew until it was" : "was",
                format_percent(fullest_percent), failed ? ", and the job failed" : ""),
      failed ? "If its output says that memory ran out, use"
             : "A little more would end the job. For room, use"};
  finding.advice += " smaller batches, lower precision or a GPU with more memory.";
  if (!grew)
    finding.advice +=
        " A framework that reserves all memory at the start, as TensorFlow does, only looks full.";
  finding.cost = share_of_job(job, failed ? 0.5 : 0.02);
  return finding;
}

}  // namespace

extern const Rule gpu_memory_full{
    "gpu-memory-full",
    Judges::behaviour,
    "",
    "A GPU's memory was nearly full",
    "An allocation that does not fit on a GPU ends most programs. The driver tells only what is allocated, "
    "not what is needed, and some frameworks take nearly all of it at the start. So memory that was taken in "
    "a few steps is reported only if the job failed, or if even less was left than such frameworks leave.\n"
    "To see what TensorFlow needs, set TF_FORCE_GPU_ALLOW_GROWTH=true; for JAX, "
    "XLA_PYTHON_CLIENT_PREALLOCATE=false.",
    judge};

}  // namespace jobcard::rules
