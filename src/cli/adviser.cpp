#include "cli/adviser.hpp"

#include "findings/sizing.hpp"
#include "os/clock.hpp"
#include "scheduler/job_environment.hpp"
#include "scheduler/sizing_options.hpp"

namespace jobcard {
namespace {

/// The figures are in hand by now, and are not kept waiting for long.
constexpr std::int64_t most_patience_us = 3 * second_us;
/// Twice the default of Slurm's MinJobAge.
constexpr std::int64_t remembered_s = 600;

}  // namespace

Adviser::Adviser(std::int64_t patience_us)
    : patience_us_(std::min(patience_us, most_patience_us)), partitions_(patience_us_) {}

void Adviser::add_partitions(JobSummary& summary, const Thresholds& limits) {
  for (Demand& demand : summary.demands) {
    if (depends_on_partition(demand, limits))
      demand.partition = partitions_.find(demand.cluster, demand.partition_name);
  }
}

void Adviser::prepare(JobSummary& summary, const Thresholds& limits) {
  // The end of a large array must cost Slurm nothing.
  const auto here = read_job_environment();
  if (here && here->id() == summary.job.id && here->id().contains('_')) return;
  add_partitions(summary, limits);
  if (summary.demands.size() != 1) return;
  Demand& demand = summary.demands.front();
  const std::int64_t now_s = unix_time_us() / second_us;
  if (!demand.partition || demand.options_are_all || demand.has_memory_option() ||
      summary.job.end_unix_s.value_or(now_s) < now_s - remembered_s || !resize(demand, limits).memory_bytes)
    return;
  // Of a whole array, scontrol would list every task.
  const std::string& id = summary.family ? summary.family->members.front().id : demand.id;
  if (const std::string option = ask_memory_option(id, patience_us_); !option.empty())
    add_option(demand.options, option);
}

}  // namespace jobcard
