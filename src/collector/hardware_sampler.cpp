#include "collector/hardware_sampler.hpp"

#include "model/counters.hpp"

namespace jobcard {

HardwareSampler::HardwareSampler(const Roots& roots, const CollectorPlan& plan, std::vector<GapRecord>& gaps)
    : start_monotonic_us_(plan.start_monotonic_us),
      counters_(roots.hardware, plan),
      readers_(plan.hardware_root, !plan.whole_job_id.empty(), gaps) {
  for (FoundMeter& found : find_meters(roots)) {
    if (found.meter) {
      meters_.push_back(std::move(found.meter));
    } else if (!found.is_absent) {
      gaps.push_back({std::move(found.name), std::move(found.detail)});
    }
  }
}

void HardwareSampler::sample(Look& look, const std::vector<const CpuRecord*>& node_cpus, bool last) {
  Sample& sample = look.sample;
  MeterRecord raw;
  raw.time_us = raw.span_us = look.time_us;
  raw.job_cpu_us = sample.job.cpu_us;
  for (const CpuRecord* cpu : node_cpus) {
    add_known(raw.node_cpus, cpu->time_us == look.time_us ? 1 : 0);
    add_known(raw.node_busy_us, cpu->user_us);
    add_known(raw.node_busy_us, cpu->system_us);
  }
  for (const auto& meter : meters_) meter->read(raw, {look.time_us, sample.cpus});
  count_from_first(raw, first_, raw);
  counters_.sample(sample, last, raw);

  const std::vector<JobGpus::Fresh> fresh =
      gpus_.take_in(readers_.collect(last), start_monotonic_us_, of_gpus_);
  add_counters(sample.meters, raw);
  add_counters(sample.meters, of_gpus_);
  for (const JobGpus::Fresh& gpu : fresh) sample.gpus.push_back(gpu.record);
  parts_.update(sample, fresh);
  sample.add_hardware = [this](Snapshot& snapshot) { parts_.add_to(snapshot); };
}

}  // namespace jobcard
