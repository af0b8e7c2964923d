#pragma once
// From the files of a job to one snapshot per node, and from those to one for the job.

#include "analysis/summary.hpp"

namespace jobcard {

/// A node may have several files: recording was started twice, or single commands were recorded.
/// Nodes with nothing of the selection are left out.
std::vector<Snapshot> merge_by_node(std::vector<Recording> recordings,
                                    const std::optional<Selection>& selection,
                                    std::vector<SeriesFile>& series_files);

/// Sorts node9 before node10.
inline std::pair<std::size_t, std::string> node_order(const std::string& name) { return {name.size(), name}; }

/// Counters are summed, memory is the fullest node's, and the first failure is the job's.
Snapshot combine_nodes(const std::vector<Snapshot>& nodes);

/// When a snapshot's figures end, if nothing more will be added to them.
inline Reading ending_us(const RunRecord& run) { return run.end_us ? run.end_us : run.terminated_us; }
inline Reading elapsed_us(const Snapshot& node) {
  return node.run.end_us ? node.run.end_us : node.job.time_us;
}

inline Figure busy_percent(const Snapshot& node) {
  return percent_of(ratio(as_figure(node.job.cpu_us), as_figure(elapsed_us(node))),
                    as_figure(node.run.requested_cpus));
}

/// Nothing without SMT.
Figure threads_per_core(const std::vector<CpuRecord>& cpus);

}  // namespace jobcard
