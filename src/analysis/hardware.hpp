#pragma once
// The figures of GPUs, meters and counters.

#include <span>
#include <string>
#include <vector>

#include "analysis/figure.hpp"
#include "model/snapshot.hpp"

namespace jobcard {

/// Of the time that the rows cover. Rates and power are of one node, as a mean over the rows.
struct MeterSummary {
  Figure span_s;       ///< Likewise a mean.
  Figure node_joules;  ///< All that the best source covers, whoever used it, added over the rows.
  Figure node_power_w;
  Figure gpu_joules;
  Figure all_gpu_power_w;
  Figure used_gpu_power_w;
  Figure gpu_percent;
  Figure gpu_memory_activity_percent;
  Figure gpu_clock_ghz;
  Figure cycles_per_instruction;
  Figure clock_ghz;
  Figure base_clock_ghz;
  Figure uncore_clock_ghz;
  Figure gflops;
  Figure gflops_per_w;
  Figure memory_gb_per_s;
  Figure memory_bytes_per_instruction;
  Figure iteration_s;
};

/// A row is a node's whole recording, a part of it, or the `counted_since` of two of its rows over time.
MeterSummary summarise_meters(std::span<const MeterRecord> rows);

inline constexpr std::string_view gpu_energy_source = "GPU drivers";

struct EnergySummary {
  Figure joules;  ///< The job's.
  std::string source;
  std::string scope;
  bool is_estimate = false;
  std::string estimated_because{};
};

struct GpuSummary {
  std::string node;
  Spread<GpuRecord> figures;
};

struct MeanAndMax {
  Figure mean;
  Figure maximum;
};

/// The GPUs of one index on all nodes.
struct GpuIndexSummary {
  Reading index;
  MeanAndMax utilization_percent;
  MeanAndMax memory_percent;
  MeanAndMax temperature_c;
  MeanAndMax power_w;
};

struct HardwareSummary {
  MeterRecord totals;  ///< Of all nodes.
  MeterSummary meters;
  std::vector<GpuSummary> gpus;  ///< By node and index.
  std::vector<GpuIndexSummary> gpus_by_index;
  Figure multiprocessor_percent;
};

MeanAndMax memory_percent_of(const Spread<GpuRecord>& gpu);

/// Each node has at most one row of meters, and one row for each GPU, as `merge_by_node` leaves them.
HardwareSummary summarise_hardware(const std::vector<Snapshot>& nodes);
EnergySummary summarise_energy(const std::vector<Snapshot>& nodes);

/// Keeps only the rows of these parts, added together; without any, those of the whole recording.
void select_hardware(Snapshot& file, const std::vector<PartRecord>& parts);
/// Puts the rows of a node's files together in `last`, which is one of them.
void merge_hardware(Snapshot& last, const std::vector<Snapshot>& files);

}  // namespace jobcard
