#include "analysis/acct.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "model/counters.hpp"
#include "model/scan.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t row_length_us = 10 * second_us;

bool is_numbered_step(const PartRecord& part) {
  return part.kind == static_cast<std::int64_t>(PartKind::step) && parse_integer(part.name);
}

/// Of what a file holds outside its parts.
std::string own_step(const RunRecord& run) {
  if (run.job_id.empty()) return "";
  return parse_integer(run.step) ? run.step : std::string(script_step);
}

bool has_probe(const Snapshot& node) {
  return node.run.probe || std::ranges::any_of(node.processes, [](const ProcessRecord& process) {
           return process.probe.has_value();
         });
}

Figure io_bytes_per_s(const JobRecord& job, Figure elapsed_s) {
  Reading bytes = job.read_bytes;
  add_known(bytes, job.written_bytes);
  return ratio(as_figure(bytes), elapsed_s);
}

}  // namespace

std::vector<std::string> acct_steps(const std::vector<Recording>& recordings) {
  std::set<std::pair<Reading, std::string>> numbered;
  const auto add = [&](const std::string& step) { numbered.emplace(parse_integer(step), step); };
  for (const Recording& file : recordings) {
    add(own_step(file.snapshot.run));
    for (const PartRecord& part : file.snapshot.parts) {
      if (is_numbered_step(part)) add(part.name);
    }
  }
  std::vector<std::string> steps;
  steps.reserve(numbered.size());
  for (const auto& [number, step] : numbered) steps.push_back(step);
  return steps;
}

std::optional<AcctRow> acct_row(std::vector<Recording> recordings, const std::string& step,
                                const std::optional<Selection>& part) {
  std::string job_name;
  std::string command;
  for (const Recording& file : recordings) {
    const RunRecord& run = file.snapshot.run;
    if (run.joined_us) job_name = run.name;
    if (own_step(run) == step) command = run.name;
  }
  const auto selection = parse_integer(step) ? std::optional(Selection{PartKind::step, step}) : std::nullopt;
  const auto summary = summarise({std::move(recordings), {}, part ? part : selection});
  if (!summary) return std::nullopt;
  const JobSummary::Job& job = summary->job;
  const std::string& program = job.name.empty() ? command : job.name;
  // Of the nodes that were recorded, since the figures are.
  const std::int64_t nodes = std::ssize(summary->nodes);
  std::vector<GpuRecord> gpus;
  for (const GpuSummary& gpu : summary->hardware.gpus) gpus.push_back(gpu.figures.mean);
  return AcctRow{
      .step = step,
      .application = job_name.empty() ? program : job_name,
      .has_probe = std::any_of(summary->nodes.begin(), summary->nodes.end(), has_probe),
      .nodes = nodes,
      .start_unix_us = job.start_unix_us,
      .elapsed_s = job.elapsed_s,
      .io_bytes_per_s = ratio(io_bytes_per_s(summary->measured.job, job.elapsed_s), as_figure(nodes)),
      .mpi_percent = summary->mpi.percent,
      .meters = summary->hardware.meters,
      .energy = summary->energy,
      .ranks = job.ranks,
      .mean_cpus = summary->cpu.mean_cpus,
      .counted = summary->hardware.totals,
      .gpus = std::move(gpus)};
}

LoopRows::LoopRows(const Snapshot& snapshot, TakeAcctRow take_row)
    : run_(snapshot.run), take_row_(std::move(take_row)) {
  for (const PartRecord& part : snapshot.parts) {
    if (is_numbered_step(part)) steps_.push_back(&part);
  }
}

void LoopRows::add(const Series& block) {
  auto meters = block.meters.values.begin();
  std::multimap<Reading, const GpuRecord*> gpus;  // A block has them device by device.
  for (const GpuRecord& row : block.gpus.values) gpus.emplace(row.time_us, &row);
  auto gpu = gpus.begin();
  for (const JobRecord& job : block.job.values) {
    const std::int64_t before_us = to_.job.time_us.value_or(0);
    const std::int64_t time_us = job.time_us.value_or(0);
    if (time_us <= before_us) continue;
    // What a job did before its collector began has no place in time.
    const bool is_baseline = run_.joined_us && !to_.job.time_us;
    if (std::string step = step_during(before_us, time_us); step != step_) {
      finish();
      step_ = std::move(step);
    }
    to_.job = job;
    for (; meters != block.meters.values.end() && meters->time_us <= job.time_us; ++meters)
      to_.meters = *meters;
    // GPUs are read a moment after the rest, so their rows go to the nearest of the job's.
    const bool is_last = &job == &block.job.values.back();
    const std::int64_t midway_us =
        is_last ? INT64_MAX : std::midpoint(time_us, (&job + 1)->time_us.value_or(0));
    for (; gpu != gpus.end() && gpu->first <= midway_us; ++gpu) gpus_.push_back(*gpu->second);
    if (is_baseline) from_ = to_;
    if (time_us - from_.job.time_us.value_or(0) >= row_length_us - second_us / 2) end_row();
  }
}

void LoopRows::finish() {
  // Meters tick too coarsely for a shorter remainder.
  const std::int64_t shortest_us = step_has_row_ ? second_us : 1;
  if (to_.job.time_us.value_or(0) - from_.job.time_us.value_or(0) >= shortest_us) end_row();
  from_ = to_;
  gpus_.clear();
  step_has_row_ = false;
}

/// The step that has most of this time. One that has only just ended still has what was counted last.
std::string LoopRows::step_during(std::int64_t from_us, std::int64_t to_us) const {
  const PartRecord* best = nullptr;
  std::int64_t best_us = 0;
  for (const PartRecord* step : steps_) {
    const std::int64_t end_us = step->ended ? std::min(step->time_us.value_or(0), to_us) : to_us;
    const std::int64_t shared_us = end_us - std::max(step->start_us.value_or(0), from_us);
    if (shared_us >= best_us) std::tie(best, best_us) = std::pair(step, shared_us);
  }
  return best != nullptr ? best->name : own_step(run_);
}

void LoopRows::end_row() {
  const JobRecord job = counted_since(from_.job, to_.job);
  const MeterRecord meters = counted_since(from_.meters, to_.meters);
  const std::int64_t from_us = from_.job.time_us.value_or(0);
  AcctRow row{.step = step_, .node = run_.node, .start_unix_us = run_.start_unix_us};
  if (row.start_unix_us) add_known(row.start_unix_us, from_us);
  row.elapsed_s = to_seconds(job.time_us.value_or(0) - from_us);
  row.io_bytes_per_s = io_bytes_per_s(job, row.elapsed_s);
  row.mpi_percent = percent_of(as_figure(job.mpi_us), as_figure(job.rank_us));
  row.meters = summarise_meters({&meters, 1});
  row.mean_cpus = ratio(as_seconds(job.cpu_us), row.elapsed_s);
  row.counted = meters;
  row.gpus = std::exchange(gpus_, {});
  take_row_(row);
  from_ = to_;
  step_has_row_ = true;
}

}  // namespace jobcard
