
#include <algorithm>
#include <array>

#include "findings/rule.hpp"
#include "findings/storage.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

struct Point {
  double time_s = 0;
  double bytes = 0;
};

struct Growth {
  Point from;
  Point to;
  double bytes_per_s;
};

/// Up to where the job began to let go of its memory, if that was at its very end.
std::vector<Point> points_of(const Snapshot& node) {
  std::vector<Point> points;
  for (const TimelineRecord& point : node.timeline) {
    if (point.time_us && point.memory_peak_bytes)
      points.push_back({to_seconds(*point.time_us), static_cast<double>(*point.memory_peak_bytes)});
  }
  if (points.empty()) return points;
  const auto peak =
      std::ranges::max_element(points, [](Point left, Point right) { return left.bytes < right.bytes; });
  const Point top = *peak;
  const double ending_s = 0.85 * points.back().time_s;
  while (points.back().time_s > std::max(ending_s, top.time_s) && points.back().bytes < 0.9 * top.bytes)
    points.pop_back();
  return points;
}

/// The first quarter is left to start-up, and the rest is cut into pieces. Each piece's lowest point must be
/// well above the one before, which a step, a plateau and a saw-tooth all fail.
std::optional<Growth> steady_growth(const std::vector<Point>& points) {
  constexpr std::size_t pieces = 6;
  if (points.empty() || points.back().time_s <= 0) return std::nullopt;
  const double end_s = points.back().time_s;
  std::array<std::optional<Point>, pieces> lowest;
  double early_peak_bytes = 0;
  for (const Point& point : points) {
    if (point.time_s < end_s / 2) early_peak_bytes = std::max(early_peak_bytes, point.bytes);
    const double place = (point.time_s / end_s - 0.25) / 0.75 * pieces;
    if (place < 0) continue;
    std::optional<Point>& low = lowest.at(static_cast<std::size_t>(std::min(place, pieces - 1.0)));
    if (!low || point.bytes < low->bytes) low = point;
  }
  if (std::count(lowest.begin(), lowest.end(), std::nullopt) > 0) return std::nullopt;
  const Point first = *lowest.front();
  const Point last = *lowest.back();
  const double mean_rise_bytes = (last.bytes - first.bytes) / (pieces - 1);
  if (mean_rise_bytes <= 0 || last.bytes <= early_peak_bytes) return std::nullopt;
  for (std::size_t at = 1; at < pieces; ++at) {
    if (lowest.at(at)->bytes - lowest.at(at - 1)->bytes < mean_rise_bytes / 3) return std::nullopt;
  }
  const double bytes_per_s = (last.bytes - first.bytes) / (last.time_s - first.time_s);
  return Growth{first, points.back(), bytes_per_s};
}

struct Forecast {
  const Snapshot* node;
  Growth growth;
  double limit_bytes;
  bool is_nodes_memory;
  double full_at_s;
};

std::optional<Forecast> forecast(const Snapshot& node, const Thresholds& limits) {
  const std::optional<Growth> growth = steady_growth(points_of(node));
  Reading limit_bytes = node.node.memory_total_bytes;
  for (const Reading other : {node.run.requested_memory_bytes, node.run.memory_limit_bytes}) {
    if (other > 0 && (!limit_bytes || other < limit_bytes)) limit_bytes = other;
  }
  if (!growth || !limit_bytes) return std::nullopt;
  const double grown_bytes = growth->to.bytes - growth->from.bytes;
  if (grown_bytes < std::max(16.0 * mebibyte, growth->to.bytes * limits.memory_growth_percent / 100))
    return std::nullopt;
  const auto limit = static_cast<double>(*limit_bytes);
  return Forecast{&node, *growth, limit, limit_bytes == node.node.memory_total_bytes,
                  growth->to.time_s + (limit - growth->to.bytes) / growth->bytes_per_s};
}

std::string evidence_of(const JobSummary& job, const Forecast& found) {
  const Growth& growth = found.growth;
  const std::string limit =
      (found.is_nodes_memory ? "the node's " : "the limit of ") + format_bytes(found.limit_bytes);
  return formatted("Memory{} grew steadily by {} a minute, from {} at {} to {} at {}. {}",
                   on_node(job, found.node->run.node), format_bytes(60 * growth.bytes_per_s),
                   format_bytes(growth.from.bytes), format_duration(growth.from.time_s),
                   format_bytes(growth.to.bytes), format_duration(growth.to.time_s),
                   found.full_at_s <= growth.to.time_s
                       ? "It reached " + limit + "."
                       : formatted("At that rate it would reach {} after {} of running.", limit,
                                   format_duration(found.full_at_s)));
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  const double elapsed_s = job.job.elapsed_s.value_or(0);
  if (elapsed_s < limits.least_s(limits.least_growth_s)) return std::nullopt;
  std::optional<Forecast> soonest;
  for (const Snapshot& node : job.nodes) {
    const std::optional<Forecast> found = forecast(node, limits);
    if (found && (!soonest || found->full_at_s < soonest->full_at_s)) soonest = found;
  }
  constexpr double hour_s = 3600;
  if (!soonest || soonest->full_at_s >
                      std::max(job.requested.time_s.value_or(hour_s), limits.growth_horizon_runs * elapsed_s))
    return std::nullopt;
  Finding finding{evidence_of(job, *soonest),
                  "Look for a leak, or for results that pile up and could be written out: heaptrack finds "
                  "them, or tracemalloc in Python. If the growth is meant, a longer run needs more memory."};
  const PlacedProcess largest = process_with_most(job, &ProcessRecord::memory_peak_bytes);
  if (largest.node == soonest->node && largest.node->processes.size() > 1)
    finding.evidence += " The largest process is " + name_process(job, largest) + ".";
  // Nothing is lost yet, so it is ranked by how near the job came to losing everything.
  finding.cost = share_of_job(job, elapsed_s / std::max(soonest->full_at_s, elapsed_s) / 2);
  finding.cost.memory_gib_s =
      soonest->limit_bytes / (1024.0 * mebibyte) * elapsed_s * (soonest->is_nodes_memory ? 0 : 0.5);
  return finding;
}

}  // namespace

extern const Rule memory_growth{
    "memory-growth",
    Judges::behaviour,
    "memory-unused",
    "Memory grew without levelling off",
    "Memory rose all through the last three quarters of the run, as it does with a leak. Growth at start-up, "
    "a single step, and memory that is freed again and again are not reported. It takes about eight "
    "samples.\n"
    "The forecast carries the mean rate on to the job's limit, or else to the node's memory. It is reported "
    "if that comes within the time limit (without one, an hour) or within a few times the length of the run.",
    judge};

}  // namespace jobcard::rules
