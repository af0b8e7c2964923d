#include "sources/gpus/nvidia_gpm.hpp"

#include "sources/gpus/readings.hpp"

namespace jobcard {
namespace {

/// The driver refreshes its counts no more often.
constexpr std::int64_t shortest_span_us = 110 * millisecond_us;

struct Figure {
  unsigned id;
  Reading GpuRecord::* member;
  bool is_traffic;  ///< In MiB/s, and only of a whole card. The rest are in percent.
};

constexpr auto figures = std::to_array<Figure>({
    {nvml::gpm_busy, &GpuRecord::utilization_millipercent, false},
    {nvml::gpm_multiprocessors, &GpuRecord::multiprocessor_activity_millipercent, false},
    {nvml::gpm_occupancy, &GpuRecord::occupancy_millipercent, false},
    {nvml::gpm_tensor, &GpuRecord::tensor_activity_millipercent, false},
    {nvml::gpm_memory, &GpuRecord::memory_activity_millipercent, false},
    {nvml::gpm_pcie_sent, &GpuRecord::pcie_sent_bytes, true},
    {nvml::gpm_pcie_received, &GpuRecord::pcie_received_bytes, true},
    {nvml::gpm_link_sent, &GpuRecord::link_sent_bytes, true},
    {nvml::gpm_link_received, &GpuRecord::link_received_bytes, true},
});

}  // namespace

Gpm::Gpm(nvml::Device card, std::optional<unsigned> instance) : card_(card), instance_(instance) {
  nvml::GpmSupport support{nvml::gpm_support_version, 0};
  if (calls_.support(card, &support) != nvml::success || support.is_supported == 0) return;
  for (nvml::GpmSample* const sample : {&earlier_, &later_}) {
    if (calls_.allocate(sample) != nvml::success) *sample = nullptr;
  }
}

Gpm::~Gpm() {
  for (nvml::GpmSample sample : {earlier_, later_}) {
    if (sample != nullptr) calls_.release(sample);
  }
}

const GpuRecord& Gpm::read(std::int64_t now_us) {
  if (earlier_ == nullptr || later_ == nullptr) return figures_;
  if (earlier_us_ && now_us - *earlier_us_ < shortest_span_us) return figures_;
  for (const Figure& figure : figures) {
    if (!figure.is_traffic) (figures_.*figure.member).reset();
  }
  const unsigned status =
      instance_ ? calls_.sample_slice(card_, *instance_, later_) : calls_.sample(card_, later_);
  if (status != nvml::success) return figures_;
  if (earlier_us_) compare_samples(now_us - *earlier_us_);
  std::swap(earlier_, later_);
  earlier_us_ = now_us;
  return figures_;
}

void Gpm::compare_samples(std::int64_t span_us) {
  static nvml::GpmRequest request;  // Too large to clear each time, or to have one for each device.
  request.version = nvml::gpm_request_version;
  request.earlier = earlier_;
  request.later = later_;
  request.count = 0;
  for (const Figure& figure : figures) {
    if (!figure.is_traffic || !instance_)
      request.metrics.at(request.count++) = {figure.id, nvml::not_supported, 0, {}};
  }
  const std::size_t count = request.count;
  if (calls_.metrics(&request) != nvml::success) return;
  for (std::size_t at = 0; at < count; ++at) {
    const nvml::GpmMetric& metric = request.metrics.at(at);
    Reading& value = figures_.*figures.at(at).member;
    if (metric.status != nvml::success) continue;
    if (figures.at(at).is_traffic) {
      add_known(value, rounded(metric.value * mebibyte * to_seconds(span_us)));
    } else {
      value = share(rounded(metric.value * 1000), all_the_time_millipercent);
    }
  }
}

}  // namespace jobcard
