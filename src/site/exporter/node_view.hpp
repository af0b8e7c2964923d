#pragma once

#include <memory>

#include "model/hardware_records.hpp"
#include "scheduler/node_jobs.hpp"
#include "sources/cgroup_jobs.hpp"

namespace jobcard {

struct ShownJob {
  std::string labels;
  NodeJob facts;
  JobGroupReader group;
  std::vector<GpuRecord> gpus;
};

/// All that a scrape needs. It never changes, so a scrape waits for nothing.
struct NodeView {
  std::string labels;
  std::vector<std::shared_ptr<const ShownJob>> jobs;
  std::int64_t jobs_left_out = 0;
  MeterRecord meters;
};

/// In Prometheus' text format, with the jobs' CPU time and memory as they are now.
std::string write_metrics(const NodeView& view);

}  // namespace jobcard
