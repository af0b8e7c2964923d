#include "collector/iterations.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "collector/call_pattern.hpp"

namespace jobcard {

const Sighting* Iterations::Choice::among(std::span<const Sighting> sightings) {
  for (const Sighting& sighting : sightings) {
    if (&sighting.handed == followed) return &sighting;
  }
  followed = nullptr;
  return sightings.empty() ? nullptr : &sightings[turn++ % sightings.size()];
}

void Iterations::sample(std::span<const Sighting> annotated, std::span<const Sighting> ranks,
                        MeterRecord& meters) {
  const auto follow = [&](Choice& choice, std::span<const Sighting> sightings, auto has_loop) {
    const Sighting* const sighting = choice.among(sightings);
    const bool found = sighting != nullptr && (this->*has_loop)(*sighting);
    choice.followed = found && !sighting->handed.is_gone ? &sighting->handed : nullptr;
    return found;
  };
  if (follow(annotated_, annotated, &Iterations::follow_marks)) {
    rank_.followed = nullptr;
  } else {
    follow(rank_, ranks, &Iterations::follow_calls);
  }
  meters.iterations = iterations_;
  meters.iteration_span_us = span_ns_ ? Reading(*span_ns_ / 1000) : std::nullopt;
  meters.iteration_source = source_;
}

bool Iterations::follow_marks(const Sighting& sighting) {
  const std::vector<OuterLoop> loops =
      read_outer_loops(sighting.handed.segment.bytes(), sighting.until_ticks());
  if (annotated_.followed == nullptr) {
    counted_loops_.clear();
    // What it did beside a process that was followed has been counted there.
    if (sighting.clock.monotonic_ns(sighting.handed.segment.header().created_ticks) <
        marks_followed_until_ns_) {
      for (const OuterLoop& loop : loops) counted_loops_[loop.position] = loop;
    }
  }
  const OuterLoop* main = nullptr;
  for (const OuterLoop& loop : loops) {
    OuterLoop& counted = counted_loops_[loop.position];
    const bool has_run = std::exchange(counted.inclusive_ticks, loop.inclusive_ticks) != loop.inclusive_ticks;
    // At the end, a loop that was too short to be trusted so far may prove to have been the longest.
    if ((has_run || sighting.handed.is_gone) &&
        (main == nullptr || loop.inclusive_ticks > main->inclusive_ticks))
      main = &loop;
  }
  if (!loops.empty()) marks_followed_until_ns_ = sighting.until_ns();
  if (main == nullptr) return !loops.empty();
  counted_until_ns_ = std::max(counted_until_ns_, sighting.until_ns());
  // A loop of the program's set-up would spoil the mean.
  constexpr std::int64_t shortest_trusted_ns = 2'000'000'000;
  OuterLoop& counted = counted_loops_[main->position];
  if (main->iterations > counted.iterations &&
      (sighting.handed.is_gone || sighting.clock.length_ns(main->inclusive_ticks) >= shortest_trusted_ns)) {
    count(within_reason(main->iterations - counted.iterations),
          sighting.clock.length_ns(main->iteration_ticks - counted.iteration_ticks), "loop");
    counted = *main;
  }
  return true;
}

bool Iterations::follow_calls(const Sighting& sighting) {
  const RecentCalls recent = read_recent_calls(sighting.handed.segment.as<MpiSegment>(), sighting.clock);
  const std::vector<TracedCall>& calls = recent.calls;
  if (calls.empty()) return false;
  const auto pattern =
      find_call_pattern(recent, sighting.handed.is_gone ? calls.back().returned_ns : sighting.until_ns());
  if (!pattern) return false;
  const auto& [positions, per_iteration] = *pattern;
  const auto distance_ns = [&](std::size_t at) {
    return std::abs(calls[at].returned_ns - counted_until_ns_);
  };
  // The site or the rank may be another than last time, and so stand elsewhere in the iteration.
  const auto first = std::ranges::min_element(
      positions, [&](std::size_t left, std::size_t right) { return distance_ns(left) < distance_ns(right); });
  const auto stride = static_cast<std::int64_t>(per_iteration);
  std::int64_t iterations = (positions.end() - first - 1) / stride;
  if (iterations == 0) return true;
  const std::size_t last = first[iterations * stride];
  std::int64_t from_ns = calls[*first].returned_ns;

  // A quick loop overwrites calls between two looks. Their number still tells how many iterations they were.
  if (rank_.followed != nullptr && last_beat_.number < recent.earlier &&
      std::ranges::any_of(calls, [&](const TracedCall& call) { return call.site == last_beat_.site; })) {
    const std::int64_t unseen_calls = recent.earlier + static_cast<std::int64_t>(*first) - last_beat_.number;
    iterations += std::llround(static_cast<double>(unseen_calls) * static_cast<double>(iterations) /
                               static_cast<double>(last - *first));
    from_ns = counted_until_ns_;
  }
  count(iterations, calls[last].returned_ns - from_ns, "MPI");
  counted_until_ns_ = calls[last].returned_ns;
  last_beat_ = {recent.earlier + static_cast<std::int64_t>(last), calls[last].site};
  return true;
}

void Iterations::count(std::int64_t iterations, std::int64_t span_ns, std::string_view source) {
  if (iterations <= 0 || span_ns <= 0) return;
  add_known(iterations_, iterations);
  add_known(span_ns_, span_ns);
  source_ = source;
}

}  // namespace jobcard
