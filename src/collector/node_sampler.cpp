#include "collector/node_sampler.hpp"

#include "model/counters.hpp"
#include "sources/cpu_times.hpp"
#include "sources/topology.hpp"

namespace jobcard {

NodeSampler::NodeSampler(const Roots& roots, std::vector<GapRecord>& gaps)
    : gaps_(gaps), sources_(open_node_sources(roots)), cpu_times_(roots.system, "/proc/stat") {
  sample(0);
  const auto topology = read_topology();
  if (!topology) {
    gaps_.push_back({"topology", topology.error().message()});
    return;
  }
  for (const CpuRecord& cpu : *topology) cpus_[cpu.cpu.value_or(0)].record = cpu;
}

void NodeSampler::sample(std::int64_t time_us) {
  node_ = {};
  node_.time_us = time_us;
  std::erase_if(sources_, [&](const auto& source) {
    const Failure failure = source->read(node_);
    if (failure) gaps_.push_back({std::string(source->name()), failure->message()});
    return failure.has_value();
  });
  count_from_first(node_, first_, node_);
  if (!cpu_times_failed_) sample_cpus(time_us);
}

void NodeSampler::sample_cpus(std::int64_t time_us) {
  const auto text = cpu_times_.read();
  if (!text) {
    gaps_.push_back({"hardware threads", cpu_times_.unreadable().message()});
    cpu_times_failed_ = true;
    forks_.reset();
    return;
  }
  const CpuTimes times = parse_cpu_times(*text);
  forks_ = times.forks;
  for (const CpuRecord& raw : times.cpus) {
    Cpu& cpu = cpus_[raw.cpu.value_or(0)];
    cpu.record.cpu = raw.cpu;
    cpu.record.time_us = time_us;
    count_from_first(raw, cpu.first, cpu.record);
  }
}

std::vector<const CpuRecord*> NodeSampler::all_cpus() const {
  std::vector<const CpuRecord*> records;
  records.reserve(cpus_.size());
  for (const auto& [number, cpu] : cpus_) records.push_back(&cpu.record);
  return records;
}

std::vector<const CpuRecord*> NodeSampler::cpus_in(const CpuSet& wanted) const {
  std::vector<const CpuRecord*> records;
  for (const auto& [number, cpu] : cpus_) {
    if (wanted.contains(number)) records.push_back(&cpu.record);
  }
  return records;
}

}  // namespace jobcard
