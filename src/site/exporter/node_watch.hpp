#pragma once

#include "cli/settings.hpp"
#include "collector/job_gpus.hpp"
#include "site/exporter/node_gpus.hpp"
#include "site/exporter/node_view.hpp"
#include "site/exporter/slurm_errand.hpp"
#include "sources/meters/meters.hpp"

namespace jobcard {

/// Does, between scrapes, all that may take long: finding jobs, asking Slurm, and reading GPUs and meters.
class NodeWatch {
 public:
  static constexpr std::int64_t period_us = 5 * second_us;

  explicit NodeWatch(const Settings& settings);

  /// Always from the same thread, since the reader of GPUs dies with the one that started it.
  NodeView look();

 private:
  struct Job {
    JobGroupReader group;
    Reading uid;
    std::int64_t first_seen_us;
    std::int64_t last_seen_us = 0;
    std::int64_t check_due_us = 0;
    bool has_processes = false;
    std::optional<NodeJob> facts{};  ///< Set once, so that labels never change.
    std::optional<CpuSet> gpu_indexes{};
    JobGpus gpus{};
    std::shared_ptr<const ShownJob> shown{};  ///< Null whenever it needs making anew.
  };
  using Running = std::map<std::string, Job*>;
  using FactsByKey = std::map<std::string, NodeJob>;
  using PlacesByKey = std::map<std::string, CpuSet>;

  Running find_jobs();
  void name_jobs(const Running& running);
  void take_names();
  std::vector<GpuRecord> read_gpus(const Running& running);
  void place_gpus(const Running& running, std::int64_t gpus_here);
  void take_places();
  void show(Job& job, std::vector<GpuRecord> node_gpus) const;

  SystemRoot root_;
  std::string host_;
  std::string slurm_node_;
  std::int64_t patience_us_;
  std::vector<Mount> mounts_;
  KernelFile node_events_{root_, "/proc/vmstat"};
  Reading node_kills_;
  std::map<std::string, Job> jobs_;
  SlurmErrand<FactsByKey> names_;
  SlurmErrand<PlacesByKey> places_;
  NodeGpus gpus_;
  FoundMeter energy_;
};

}  // namespace jobcard
