#include "collector/call_pattern.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace jobcard {
namespace {

using Positions = std::vector<std::size_t>;

constexpr std::int64_t second_ns = 1'000'000'000;
/// Nothing in the calls tells a step of several like stages from several steps and an occasional extra call.
/// Up to this many are taken for stages.
constexpr std::size_t most_stages = 4;
constexpr std::size_t fewest_beats = most_stages + 2;
constexpr std::size_t fewest_beats_to_judge = 3;
constexpr std::size_t largest_burst = 64;

template <class Value>
Value median_of(std::vector<Value> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.empty() ? Value{} : *middle;
}

/// Whether three in five are the same.
template <class Value>
bool mostly_agree(const std::vector<Value>& values) {
  return 5 * std::count(values.begin(), values.end(), median_of(values)) >= 3 * std::ssize(values);
}

struct Site {
  CallPattern pattern;
  Positions beats;  ///< One of its calls in each burst.
};

/// Looks at the calls from one of them on. A machine's noise stretches single gaps without bound, so all
/// is decided by medians and majorities.
class Search {
 public:
  Search(std::span<const TracedCall> calls, std::size_t first) : calls_(calls), work_ns_(calls.size()) {
    // Waiting for other ranks blurs the picture, but it is all there is in a rank that does no work.
    constexpr std::int64_t discount_of_waiting = 16;
    std::unordered_map<std::uint32_t, Positions> by_site;
    for (std::size_t at = first; at < calls.size(); ++at) {
      by_site[calls[at].site].push_back(at);
      if (at == first) continue;
      const std::int64_t gap_ns = calls[at].returned_ns - calls[at - 1].returned_ns;
      const std::int64_t inside_ns = std::min(calls[at].length_ns, gap_ns);
      work_ns_[at] = work_ns_[at - 1] + gap_ns - inside_ns + inside_ns / discount_of_waiting;
    }
    for (auto& [site, positions] : by_site) add_site(std::move(positions));
    std::ranges::sort(sites_, [](const Site& left, const Site& right) {
      return std::pair(left.beats.size(), right.beats.front()) >
             std::pair(right.beats.size(), left.beats.front());
    });
  }

  /// Starts from the site that beats most often, and moves out to rarer ones while that is an inner repeat.
  [[nodiscard]] std::optional<CallPattern> find(std::int64_t least_span_ns) const {
    const Site* loop = nullptr;
    std::size_t stages = 1;
    for (const Site& site : sites_) {
      if (site.beats.size() < fewest_beats_to_judge || span_ns(site) < least_span_ns / 2) continue;
      if (loop == nullptr) {
        if (span_ns(site) >= least_span_ns) loop = &site;
        continue;
      }
      const Positions counts = counts_between(loop->beats, site.beats);
      const std::size_t repeats = median_of(counts);
      if (repeats < 2) continue;
      if (is_burst_inside(loop->beats, site.beats, repeats)) {
        loop = &site;
      } else if (stages * repeats <= most_stages && mostly_agree(counts)) {
        loop = &site;
        stages *= repeats;
      }
    }
    if (loop == nullptr || is_too_early(*loop) || !is_evenly_spaced(loop->beats) ||
        !has_like_iterations(loop->beats))
      return std::nullopt;
    return loop->pattern;
  }

 private:
  void add_site(Positions positions) {
    if (!std::ranges::all_of(positions, [&](std::size_t at) { return calls_[at].is_timed; })) return;
    std::size_t burst = largest_burst;
    while (burst > 1 && !comes_in_bursts(positions, burst)) --burst;
    Site& site = sites_.emplace_back(Site{{std::move(positions), burst}, {}});
    for (std::size_t at = 0; at < site.pattern.positions.size(); at += site.pattern.calls_per_iteration)
      site.beats.push_back(site.pattern.positions[at]);
  }

  [[nodiscard]] std::int64_t gap_before_ns(const Positions& positions, std::size_t at) const {
    return work_ns_[positions[at]] - work_ns_[positions[at - 1]];
  }

  [[nodiscard]] std::int64_t span_ns(const Site& site) const {
    return calls_[site.pattern.positions.back()].returned_ns - calls_[site.beats.front()].returned_ns;
  }

  /// Whether every `size`th gap takes twice the time of all between, as around an exchange with neighbours.
  [[nodiscard]] bool comes_in_bursts(const Positions& positions, std::size_t size) const {
    const std::size_t groups = std::min((positions.size() - 1) / size, std::max<std::size_t>(128 / size, 6));
    if (groups < fewest_beats_to_judge) return false;
    Positions places;
    for (std::size_t group = 0; group < groups; ++group) {
      const std::size_t last = positions.size() - 1 - group * size;
      const std::int64_t whole_ns = work_ns_[positions[last]] - work_ns_[positions[last - size]];
      std::size_t place = 0;
      while (place < size && 3 * gap_before_ns(positions, last - place) <= 2 * whole_ns) ++place;
      if (place < size) places.push_back(place);
      if (3 * (group + 1 - places.size()) > groups) return false;
    }
    return 3 * static_cast<std::size_t>(std::count(places.begin(), places.end(), median_of(places))) >=
           2 * groups;
  }

  static Positions counts_between(const Positions& inner, const Positions& outer) {
    Positions counts;
    auto from = std::ranges::lower_bound(inner, outer.front());
    for (std::size_t at = 1; at < outer.size(); ++at) {
      const auto to = std::lower_bound(from, inner.end(), outer[at]);
      counts.push_back(static_cast<std::size_t>(to - from));
      from = to;
    }
    return counts;
  }

  /// Whether most of the time passes outside the inner repeats, however many they are.
  [[nodiscard]] bool is_burst_inside(const Positions& inner, const Positions& outer,
                                     std::size_t repeats) const {
    std::vector<std::int64_t> around_outer_ns;
    std::vector<std::int64_t> others_ns;
    auto next = std::ranges::lower_bound(outer, inner.front());
    for (std::size_t at = 1; at < inner.size(); ++at) {
      const auto before = next;
      while (next != outer.end() && *next < inner[at]) ++next;
      (next != before ? around_outer_ns : others_ns).push_back(gap_before_ns(inner, at));
    }
    return median_of(std::move(around_outer_ns)) / static_cast<std::int64_t>(2 * (repeats - 1)) >
           median_of(std::move(others_ns));
  }

  /// The call that closes a step of several stages may not have come often enough to be judged.
  [[nodiscard]] bool is_too_early(const Site& loop) const {
    const bool has_rare_site = std::ranges::any_of(sites_, [&](const Site& site) {
      return site.beats.size() < fewest_beats_to_judge && site.beats.front() > loop.beats.front() &&
             site.beats.front() < loop.beats.back();
    });
    return loop.beats.size() < (has_rare_site ? most_stages * (fewest_beats_to_judge + 1) : fewest_beats);
  }

  [[nodiscard]] bool is_evenly_spaced(const Positions& beats) const {
    std::vector<std::int64_t> gaps_ns;
    for (std::size_t at = 1; at < beats.size(); ++at) gaps_ns.push_back(gap_before_ns(beats, at));
    const std::int64_t mean_ns = (work_ns_[beats.back()] - work_ns_[beats.front()]) / std::ssize(gaps_ns);
    return median_of(std::move(gaps_ns)) > mean_ns / 10;
  }

  /// Iterations are alike if the same sites follow one another in them, however often.
  [[nodiscard]] bool has_like_iterations(const Positions& beats) const {
    std::vector<std::uint64_t> prints;
    for (std::size_t beat = 1; beat < beats.size(); ++beat) {
      std::uint64_t& print = prints.emplace_back();
      for (std::size_t at = beats[beat - 1]; at < beats[beat]; ++at) {
        const std::uint64_t pair = std::uint64_t{calls_[at].site} << 32U | calls_[at + 1].site;
        if (calls_[at].site != calls_[at + 1].site)
          print |= std::uint64_t{1} << (pair * 0x9E3779B97F4A7C15U >> 58U);
      }
    }
    return mostly_agree(prints);
  }

  std::span<const TracedCall> calls_;
  std::vector<std::int64_t> work_ns_;  ///< A clock, read at each call, that mostly stands still inside MPI.
  std::vector<Site> sites_;            ///< Those with most beats first.
};

}  // namespace

std::optional<CallPattern> find_call_pattern(const RecentCalls& recent, std::int64_t until_ns) {
  const std::vector<TracedCall>& calls = recent.calls;
  // A program's first calls may be a loop of its set-up, which is soon over.
  const std::int64_t least_span_ns = recent.earlier > 0 ? 0 : second_ns / 5;
  // The recent past first, since an earlier phase may have had another loop.
  std::size_t tried = calls.size();
  for (std::int64_t past_ns = 16 * second_ns; tried > 0 && past_ns < INT64_MAX / 8; past_ns *= 4) {
    const auto first = std::ranges::partition_point(
        calls, [&](const TracedCall& call) { return call.returned_ns < until_ns - past_ns; });
    if (std::cmp_equal(first - calls.begin(), tried)) continue;
    tried = static_cast<std::size_t>(first - calls.begin());
    if (auto pattern =
            Search(calls, tried).find(std::max(least_span_ns, (until_ns - first->returned_ns) / 2)))
      return pattern;
  }
  return std::nullopt;
}

}  // namespace jobcard
