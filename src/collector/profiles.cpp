#include "collector/profiles.hpp"

#include <algorithm>
#include <csignal>
#include <ranges>
#include <set>

#include "collector/process_progress.hpp"

namespace jobcard {

Sighting Profiles::sight(const HandedSegment& handed) const {
  return {
      handed, {now_, ns_per_tick_, handed.segment.header().ticks_are_ns != 0}, start_monotonic_us_ * 1000};
}

std::vector<Sighting> Profiles::sightings() const {
  std::vector<Sighting> all;
  all.reserve(followed_.size());
  for (const auto& [handed, followed] : followed_) all.push_back(sight(*handed));
  return all;
}

RankRecord* Profiles::rank_of(const Sighting& sighting) {
  const auto followed = followed_.find(&sighting.handed);
  return followed != followed_.end() && followed->second.launch != nullptr ? &followed->second.rank : nullptr;
}

void Profiles::notice_ends(const ProcessTree& tree) {
  std::set<std::pair<pid_t, SegmentKind>> newer;
  for (auto& handed : std::views::reverse(inbox_.segments())) {
    const TrackedProcess* const process = tree.find(handed.pid);
    const bool lives = process != nullptr ? process->memory.high_water_bytes > 0 || process->stat.state != 'Z'
                                          : ::kill(handed.pid, 0) == 0;
    // A second segment of one kind comes from the program that the process has become.
    const bool is_replaced = !newer.emplace(handed.pid, handed.segment.kind()).second;
    handed.is_gone = handed.is_gone || !lives || is_replaced;
    if (!handed.is_gone) handed.last_alive = now_;
  }
}

void Profiles::sample(Look& look, const ProcessTree& tree, std::int64_t command) {
  inbox_.empty();
  look.sample.add_profiles = [this](Snapshot& snapshot) { add_to(snapshot); };
  if (!inbox_.segments().empty()) ns_per_tick_ = tick_rate_.ns_per_tick();
  now_ = {};
  notice_ends(tree);
  sample_iterations(look.sample.meters);
  std::unordered_map<pid_t, ProcessRecord*> ended_processes;
  for (ProcessRecord& process : look.sample.ended_processes)
    ended_processes[static_cast<pid_t>(process.pid.value_or(0))] = &process;
  EndedByTid ended_threads;
  for (std::size_t at = 0; at < look.sample.ended_threads.size(); ++at)
    ended_threads[static_cast<pid_t>(look.sample.ended_threads[at].tid.value_or(0))] = at;

  inbox_.segments().remove_if([&](const HandedSegment& handed) {
    TrackedProcess* const living = tree.find(handed.pid);
    ProcessRecord* const process = living != nullptr ? &living->record : ended_processes[handed.pid];
    const int own_step = handed.segment.header().slurm_step;
    const std::string unsampled_step = own_step < 0 ? "batch" : std::to_string(own_step);
    const std::string step = process != nullptr ? process->step : unsampled_step;
    Followed& followed =
        followed_.try_emplace(&handed, Followed{{look.whole_job ? step : "", command}}).first->second;
    const Sighting sighting = sight(handed);
    if (handed.segment.kind() == SegmentKind::mpi) sample_rank(look, sighting, followed);
    if (handed.segment.kind() == SegmentKind::regions) sample_regions(sighting, followed);
    if (handed.segment.kind() == SegmentKind::threads && (living == nullptr || !living->hidden))
      followed.threads.apply(look, sighting, process, living != nullptr ? &living->threads : nullptr,
                             ended_threads);
    return handed.is_gone && followed_.erase(&handed) > 0;
  });
  look.sample.job.mpi_us = mpi_us_;
  look.sample.job.rank_us = rank_us_;
}

void Profiles::sample_iterations(MeterRecord& meters) {
  std::vector<Sighting> annotated;
  std::vector<Sighting> ranks;
  for (const HandedSegment& handed : inbox_.segments()) {
    if (handed.segment.kind() == SegmentKind::regions) annotated.push_back(sight(handed));
    if (handed.segment.kind() == SegmentKind::mpi) ranks.push_back(sight(handed));
  }
  iterations_.sample(annotated, ranks, meters);
}

void Profiles::sample_rank(Look& look, const Sighting& sighting, Followed& followed) {
  const auto& segment = sighting.handed.segment.as<MpiSegment>();
  if (segment.started_ticks.acquire() == 0) return;
  const MpiCounts counts = read_mpi_counts(segment, sighting.clock, sighting.until_ns());
  RankRecord& rank = followed.rank;
  if (followed.launch == nullptr) {
    rank.serial = ++look.serials;
    rank.start_us = sighting.since_start_us(counts.started_ns);
    rank.step = followed.key.step;
    rank.rank = segment.rank;
    rank.size = followed.key.world_size = segment.size;
    rank.pid = sighting.handed.pid;
    rank.launch = segment.launch;
    followed.launch = &launches_.join(followed.key, *rank.start_us);
  }
  const auto raise = [](Reading& own_us, Reading& of_all_us, std::int64_t to_ns) {
    const std::int64_t growth_us = std::max<std::int64_t>(to_ns / 1000 - own_us.value_or(0), 0);
    add_known(own_us, growth_us);
    add_known(of_all_us, growth_us);
  };
  raise(rank.span_us, rank_us_, counts.stopped_ns - counts.started_ns);
  raise(rank.mpi_us, mpi_us_, counts.mpi_ns);
  rank.time_us = sighting.since_start_us(counts.stopped_ns);
  rank.call = counts.open_function ? mpi_functions.at(*counts.open_function).name.data() : "";
  rank.call_us = counts.open_function ? Reading(counts.open_ns / 1000) : std::nullopt;
  look.sample.ranks.push_back(rank);

  if (segment.hidden_functions > 0)
    note_gap(mpi_gap, "another tool or the program itself takes " + std::to_string(segment.hidden_functions) +
                          " of MPI's functions before jobcard sees them");
  if (segment.calls_without_lane > 0)
    note_gap(mpi_gap, "over " + std::to_string(segment.lanes.size()) + " threads of one rank use MPI");
  if (counts.threads_may_overlap) note_gap(mpi_threads_gap, "several threads of a rank call MPI");
  followed.launch->time_us = std::max(followed.launch->time_us, sighting.since_start_us(sighting.until_ns()));
  if (!sighting.handed.is_gone) return;
  followed.launch->of_ended.add(rank, counts, segment);
  --followed.launch->living;
}

void Profiles::sample_regions(const Sighting& sighting, Followed& followed) {
  if (followed.annotated == nullptr)
    followed.annotated =
        &annotated_.join(followed.key, sighting.time_us(sighting.handed.segment.header().created_ticks));
  followed.annotated->time_us =
      std::max(followed.annotated->time_us, sighting.since_start_us(sighting.until_ns()));
  if (!sighting.handed.is_gone) return;
  followed.annotated->of_ended.add(sighting);
  --followed.annotated->living;
}

void Profiles::add_to(Snapshot& snapshot) {
  const auto for_each_living = [&](const auto& cohort, auto Followed::* member, const auto& visit) {
    for (const HandedSegment& handed : inbox_.segments()) {
      const auto followed = followed_.find(&handed);
      if (followed != followed_.end() && followed->second.*member == &cohort)
        visit(sight(handed), followed->second);
    }
  };
  for (const auto& launch : launches_.all()) {
    MpiTotals totals = launch.of_ended;
    for_each_living(launch, &Followed::launch, [&](const Sighting& sighting, const Followed& followed) {
      const auto& segment = sighting.handed.segment.as<MpiSegment>();
      totals.add(followed.rank, read_mpi_counts(segment, sighting.clock, sighting.until_ns()), segment);
    });
    if (!totals.write_to(snapshot, launch))
      note_gap(traffic_gap, "only a node's " + std::to_string(most_pairs_per_cohort) +
                                " heaviest pairs of ranks are kept");
  }
  std::unordered_map<Reading, std::string> open_by_pid;
  for (const auto& cohort : annotated_.all()) {
    RegionTotals totals = cohort.of_ended;
    for_each_living(cohort, &Followed::annotated, [&](const Sighting& sighting, const Followed&) {
      totals.add(sighting);
      open_by_pid[sighting.handed.pid] = open_regions(sighting);
    });
    if (!totals.write_to(snapshot, cohort))
      note_gap(region_gap, "only the first " + std::to_string(most_paths_per_cohort) + " paths are kept");
  }
  // The living come last, and a pid may have been that of an earlier one.
  for (auto process = snapshot.processes.rbegin();
       process != snapshot.processes.rend() && !open_by_pid.empty(); ++process) {
    if (auto open = open_by_pid.extract(process->pid)) process->region = std::move(open.mapped());
  }
}

void Profiles::note_gap(std::string_view source, std::string cause) {
  if (std::ranges::none_of(gaps_, [&](const GapRecord& gap) { return gap.source == source; }))
    gaps_.push_back({std::string(source), std::move(cause)});
}

}  // namespace jobcard
