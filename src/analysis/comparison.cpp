#include "analysis/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace jobcard {
namespace {

using Column = Comparison::Column;
using Outcome = Demand::Outcome;

/// Empty if the job's time is that of all its work.
std::string why_incomplete(const JobSummary& job) {
  if (job.family && job.family->is_array) return "it is an array; name one task, as in " + job.job.id + "_1";
  const Demand& demand = job.demands.front();
  if (demand.outcome == Outcome::unfinished) return "it has not ended";
  if (job.job.state == "UNKNOWN") return "it is not known how it ended";
  if (job.job.state != "COMPLETED") return "it ended " + job.job.state;
  if (demand.outcome != Outcome::completed) return "a part of it failed or was killed";
  if (demand.restarted) return "it was requeued, and may have gone on from a checkpoint";
  return job.job.elapsed_s > 0.0 ? "" : "it ran for under a second";
}

Column column_of(const JobSummary& job) {
  Column column{&job, {}, {}};
  for (const Demand& demand : job.demands) {
    add_known(column.cpus, demand.cpus);
    add_known(column.gpus, demand.gpus);
    add_known(column.core_hours, product(as_figure(demand.cpus), ratio(demand.all_elapsed_s, 3600)));
    add_known(column.gpu_hours, product(as_figure(demand.gpus), ratio(demand.all_elapsed_s, 3600)));
  }
  column.no_verdict_because = why_incomplete(job);
  return column;
}

struct Resource {
  std::string_view name;
  Figure (*count)(const Column& column);
};

/// Without a request, the ranks times the threads of each, or else the CPUs that the run could use.
constexpr auto resources = std::to_array<Resource>({
    {"GPUs", [](const Column& column) { return as_figure(column.gpus); }},
    {"CPUs", [](const Column& column) { return as_figure(column.cpus); }},
    {"threads",
     [](const Column& column) {
       const JobSummary& job = *column.job;
       return job.job.ranks || job.openmp.most_threads
                  ? product(as_figure(job.job.ranks.value_or(1)),
                            as_figure(job.openmp.most_threads.value_or(1)))
                  : std::nullopt;
     }},
    {"available CPUs", [](const Column& column) { return as_figure(column.job->cpu.available); }},
});

/// The first that all of `whole` have and in which they differ.
const Resource* choose_resource(const std::vector<Column*>& whole) {
  const Resource* equal = nullptr;
  for (const Resource& resource : resources) {
    std::set<Figure> counts;
    for (const Column* column : whole) counts.insert(resource.count(*column));
    if (counts.empty() || *counts.begin() <= 0.0) continue;
    if (counts.size() > 1) return &resource;
    // What a job does with the CPUs that it asked for does not change what it was given.
    if (resource.name == "CPUs") return &resource;
    if (equal == nullptr && resource.name != "available CPUs") equal = &resource;
  }
  return equal;
}

/// Slurm's times are differences of whole seconds.
double uncertainty_s(const Column& column) { return column.job->demands.front().recorded ? 0 : 1; }

void judge(Column& column, const Column& smaller, std::size_t against, double doubling_speedup) {
  const double before_s = *smaller.job->job.elapsed_s;
  const double after_s = *column.job->job.elapsed_s;
  const double resource_ratio = *column.resources / *smaller.resources;
  const double needed = std::pow(doubling_speedup, std::log2(resource_ratio));
  column.scaling = {against, resource_ratio, before_s / after_s, needed};
  if (before_s - uncertainty_s(smaller) >= needed * (after_s + uncertainty_s(column))) {
    column.verdict = Comparison::Verdict::worth_it;
  } else if (before_s + uncertainty_s(smaller) < needed * (after_s - uncertainty_s(column))) {
    column.verdict = Comparison::Verdict::not_worth_it;
  } else {
    column.no_verdict_because = "it is too close to tell from Slurm's whole seconds";
  }
}

void judge_scaling(Comparison& comparison, const std::vector<Column*>& whole, double doubling_speedup) {
  // Of several with the same resources, the fastest is the one to beat.
  const auto order = [](const Column* column) {
    return std::pair(*column->resources, -*column->job->job.elapsed_s);
  };
  const Column& baseline = *whole.front();
  for (Column* column : whole) {
    column->parallel_efficiency_percent =
        percent_of(column->speedup, ratio(column->resources, baseline.resources));
    const Column* smaller = nullptr;
    for (const Column* other : whole) {
      if (other->resources < column->resources && (smaller == nullptr || order(other) > order(smaller)))
        smaller = other;
    }
    if (smaller != nullptr)
      judge(*column, *smaller, static_cast<std::size_t>(smaller - comparison.columns.data()),
            doubling_speedup);
  }
}

void take_resources(Comparison& comparison, const std::vector<Column*>& whole, double doubling_speedup) {
  const auto has_gpus = [](const Column* column) { return column->gpus > 0; };
  if (std::ranges::any_of(whole, has_gpus) && !std::ranges::all_of(whole, has_gpus)) {
    comparison.notes.emplace_back("Only some of the jobs had GPUs, so there is no verdict on scaling.");
    return;
  }
  const Resource* const resource = choose_resource(whole);
  if (resource == nullptr) {
    comparison.notes.emplace_back(
        "It is not known what each run was given, so there is no verdict on scaling. 'jobcard run --cpus' "
        "says it.");
    return;
  }
  comparison.resource = resource->name;
  for (Column& column : comparison.columns) {
    column.resources = resource->count(column);
    if (!column.core_hours && resource->name != "GPUs")
      column.core_hours = product(column.resources, ratio(column.job->job.elapsed_s, 3600));
  }
  judge_scaling(comparison, whole, doubling_speedup);
  const auto is_judged = [](const Column* column) { return column->scaling.has_value(); };
  if (whole.size() > 1 && std::ranges::none_of(whole, is_judged))
    comparison.notes.push_back("They had the same number of " + comparison.resource +
                               ", so there is no verdict on scaling.");
}

using Times = std::vector<std::pair<std::vector<std::string>, Figure>>;

Times region_times(const JobSummary& job) {
  Times times;
  std::vector<std::string> path;
  for (const RegionSummary& region : job.regions) {
    path.resize(region.depth);
    path.push_back(region.name);
    times.emplace_back(path, region.mean_s);
  }
  return times;
}

Times mpi_times(const JobSummary& job) {
  Times times;
  for (const MpiSummary::Function& function : job.mpi.functions)
    times.push_back({{function.name}, ratio(function.total_s, static_cast<double>(job.mpi.ranks.size()))});
  return times;
}

/// A job with a profile spent no time in what that lacks. Of a job without one, nothing is known.
std::vector<Comparison::Change> changes(const Comparison& comparison, const std::vector<Column*>& whole,
                                        Times (*times_of)(const JobSummary&)) {
  std::vector<Times> profiles(comparison.columns.size());
  std::vector<Figure> absent(profiles.size());
  for (const Column* column : whole) {
    const auto index = static_cast<std::size_t>(column - comparison.columns.data());
    profiles[index] = times_of(*column->job);
    if (!profiles[index].empty()) absent[index] = 0;
  }
  if (std::count(absent.begin(), absent.end(), 0.0) < 2) return {};
  std::map<std::vector<std::string>, std::vector<Figure>> by_path;
  for (std::size_t index = 0; index < profiles.size(); ++index) {
    for (auto& [path, time_s] : profiles[index])
      by_path.try_emplace(std::move(path), absent).first->second[index] = time_s;
  }
  const auto first = static_cast<std::size_t>(std::ranges::find(absent, 0.0) - absent.begin());
  std::vector<Comparison::Change> found;
  for (const auto& [path, times_s] : by_path) {
    Comparison::Change& change = found.emplace_back(Comparison::Change{path, times_s});
    for (const Figure time_s : times_s) {
      const double change_s = time_s && times_s[first] ? *time_s - *times_s[first] : 0;
      if (std::abs(change_s) > std::abs(change.change_s)) change.change_s = change_s;
    }
  }
  std::ranges::stable_sort(found, [](const auto& left, const auto& right) {
    return std::abs(left.change_s) > std::abs(right.change_s);
  });
  return found;
}

void note_energy(Comparison& comparison) {
  std::set<std::pair<std::string_view, std::string_view>> kinds;
  bool any_estimate = false;
  for (const Column& column : comparison.columns) {
    const EnergySummary& energy = column.job->energy;
    if (energy.joules) kinds.emplace(energy.source, energy.scope);
    any_estimate = any_estimate || energy.is_estimate;
  }
  if (kinds.size() > 1) {
    comparison.notes.emplace_back("Their energy was not measured in the same way; each card says how.");
  } else if (!kinds.empty()) {
    comparison.notes.push_back(std::string(any_estimate ? "Energy is an estimate: " : "Energy: ")
                                   .append(kinds.begin()->second)
                                   .append(" (")
                                   .append(kinds.begin()->first)
                                   .append(")."));
  }
}

}  // namespace

Comparison compare(std::span<const JobSummary> jobs, double doubling_speedup) {
  Comparison comparison;
  for (const JobSummary& job : jobs) comparison.columns.push_back(column_of(job));
  note_energy(comparison);
  std::vector<Column*> whole;
  for (Column& column : comparison.columns) {
    if (column.no_verdict_because.empty()) whole.push_back(&column);
  }
  if (whole.empty()) return comparison;
  comparison.baseline = static_cast<std::size_t>(whole.front() - comparison.columns.data());
  for (Column* column : whole)
    column->speedup = ratio(whole.front()->job->job.elapsed_s, column->job->job.elapsed_s);
  take_resources(comparison, whole, doubling_speedup);
  comparison.regions = changes(comparison, whole, region_times);
  comparison.mpi_functions = changes(comparison, whole, mpi_times);
  return comparison;
}

}  // namespace jobcard
