#include "analysis/stall.hpp"

#include <algorithm>

#include "analysis/nodes.hpp"

namespace jobcard {
namespace {

/// On the nodes' clocks, since 1970.
struct Span {
  std::int64_t start_us = 0;
  std::int64_t end_us = 0;

  void cut_to(const Span& other) {
    start_us = std::max(start_us, other.start_us);
    end_us = std::min(end_us, other.end_us);
  }
};

/// A damaged file may hold anything, and sums of these cannot overflow.
std::int64_t bounded(Reading time_us) {
  return std::clamp<std::int64_t>(time_us.value_or(0), 0, std::int64_t{1} << 60);
}

Span recorded_span(const Snapshot& node) {
  const std::int64_t start_us = bounded(node.run.start_unix_us);
  return {start_us, start_us + bounded(elapsed_us(node))};
}

Span recorded_span(const std::vector<Snapshot>& nodes) {
  Span all = recorded_span(nodes.front());
  for (const Snapshot& node : nodes)
    all = {std::min(all.start_us, recorded_span(node).start_us),
           std::max(all.end_us, recorded_span(node).end_us)};
  return all;
}

Span current_stall(const Snapshot& node) {
  const std::int64_t end_us = bounded(node.run.start_unix_us) + bounded(node.job.time_us);
  return {end_us - bounded(node.job.stalled_us), end_us};
}

bool is_still_in_kept_stall(const Snapshot& node) {
  return node.job.stalled_us > Reading(0) && node.run.stall_start_unix_us == current_stall(node).start_us;
}

/// Totals are written more often than the summary that holds the stall.
Span kept_stall(const Snapshot& node) {
  if (is_still_in_kept_stall(node)) return current_stall(node);
  return {bounded(node.run.stall_start_unix_us), bounded(node.run.stall_end_unix_us)};
}

/// Its ranks were done, and its collector went with them.
bool left_before(const Snapshot& node, std::int64_t moment_us) {
  return node.run.end_us && node.run.exit_code == 0 && recorded_span(node).end_us < moment_us - second_us;
}

bool was_killed_in(const Snapshot& node, const Span& span) {
  return node.run.hang_kill_unix_us >= Reading(span.start_us) &&
         node.run.hang_kill_unix_us <= Reading(span.end_us);
}

bool is_whole_launch(const std::vector<Snapshot>& nodes) {
  Reading launched;
  Reading wrapped;
  Reading expected_nodes;
  for (const Snapshot& node : nodes) {
    launched = std::max(launched, node.run.ranks_launched);
    add_known(wrapped, node.run.ranks_wrapped);
    expected_nodes = std::max(expected_nodes, node.run.nodes);
  }
  return !nodes.empty() && (launched ? wrapped >= launched : expected_nodes <= Reading(std::ssize(nodes)));
}

Span shared_by_all(const std::vector<Snapshot>& nodes, Span (*stall_of)(const Snapshot&)) {
  if (!is_whole_launch(nodes)) return {};
  Span shared = recorded_span(nodes);
  std::int64_t latest_us = 0;
  for (const Snapshot& node : nodes) latest_us = std::max(latest_us, stall_of(node).end_us);
  latest_us = shared.end_us = std::min(shared.end_us, latest_us);
  for (const Snapshot& node : nodes)
    shared.cut_to(left_before(node, latest_us) ? Span{recorded_span(node).end_us, latest_us}
                                               : stall_of(node));
  return shared;
}

}  // namespace

std::optional<Stall> find_stall(const std::vector<Snapshot>& nodes) {
  const Span shared = shared_by_all(nodes, kept_stall);
  if (shared.end_us <= shared.start_us) return std::nullopt;
  const Span all = recorded_span(nodes);
  const bool goes_on = std::ranges::all_of(nodes, [&](const Snapshot& node) {
    // A step or a mark has no totals of its own for this.
    const bool is_recent = recorded_span(node).end_us - kept_stall(node).end_us < second_us;
    return left_before(node, shared.end_us) ||
           (node.job.stalled_us ? is_still_in_kept_stall(node) : is_recent);
  });
  // Taking the stacks may have stirred the job before the kill.
  const Span aftermath{shared.start_us, std::min(shared.end_us + 150 * second_us, all.end_us)};
  const bool was_ended =
      std::ranges::any_of(nodes, [&](const Snapshot& node) { return was_killed_in(node, aftermath); });
  return Stall{shared.start_us - all.start_us, shared.end_us - shared.start_us, all.end_us - shared.end_us,
               goes_on, was_ended};
}

std::int64_t stalled_together_us(const std::vector<Snapshot>& nodes) {
  const Span shared = shared_by_all(nodes, current_stall);
  return std::max<std::int64_t>(shared.end_us - shared.start_us, 0);
}

bool was_ended_for_hanging(const std::vector<Snapshot>& nodes) {
  return std::ranges::any_of(nodes,
                             [](const Snapshot& node) { return was_killed_in(node, recorded_span(node)); });
}

}  // namespace jobcard
