
#include <map>

#include "findings/contention.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard::rules {
namespace {

/// The workers of one process.
struct Team {
  const Snapshot* node = nullptr;
  const ProcessRecord* process = nullptr;
  bool is_openmp = false;
  std::int64_t threads = 0;
  double idle_s = 0;
  double whole_s = 0;  ///< Its threads, times the life of the process.
  Reading busiest_tid{};
  double most_s = 0;
  double least_s = 1e18;

  void add(const ThreadRecord& thread, double work_s) {
    least_s = std::min(least_s, work_s);
    if (work_s <= most_s) return;
    most_s = work_s;
    busiest_tid = thread.tid;
  }
};

using Teams = std::map<Reading, Team>;

double life_s(const ProcessRecord& process) {
  return as_seconds(process.time_us).value_or(0) - as_seconds(process.start_us).value_or(0);
}

Teams openmp_teams(const Snapshot& node) {
  Teams teams;
  for (const ProcessRecord& process : node.processes) {
    if (process.openmp_threads < Reading(2) || !process.openmp_work_us || !process.openmp_teams_us) continue;
    teams[process.serial] = {&node,
                             &process,
                             true,
                             *process.openmp_threads,
                             to_seconds(*process.openmp_teams_us) - to_seconds(*process.openmp_work_us),
                             life_s(process) * static_cast<double>(*process.openmp_threads)};
  }
  for (const ThreadRecord& thread : node.threads) {
    const auto team = thread.openmp_work_us ? teams.find(thread.process_serial) : teams.end();
    if (team != teams.end()) team->second.add(thread, to_seconds(*thread.openmp_work_us));
  }
  return teams;
}

/// Threads of one name that began together, computed all their lives, and so ended when their work ran out.
std::optional<Team> plain_team(const Snapshot& node, const std::vector<BusyThread>& threads) {
  constexpr double together_s = 0.1;
  constexpr double always_busy = 0.8;
  const BusyThread& first = threads.front();
  Team team{&node, first.process, false, std::ssize(threads)};
  team.whole_s = life_s(*first.process) * static_cast<double>(team.threads);
  double work_s = 0;
  for (const BusyThread& thread : threads) {
    if (std::abs(thread.from_s - first.from_s) > together_s || thread.record->name != first.record->name ||
        (thread.wanted < always_busy && thread.to_s - thread.from_s > 1))
      return std::nullopt;
    team.add(*thread.record, thread.to_s - thread.from_s);
    work_s += thread.to_s - thread.from_s;
  }
  team.idle_s = team.most_s * static_cast<double>(team.threads) - work_s;
  return team;
}

Teams teams_on(const JobSummary& job, const Snapshot& node) {
  Teams teams = openmp_teams(node);
  if (node.threads.size() <= node.processes.size()) return teams;
  std::map<Reading, std::vector<BusyThread>> workers;
  for (const BusyThread& thread : busy_threads(job, node)) {
    if (thread.process != nullptr) workers[thread.record->process_serial].push_back(thread);
  }
  for (const auto& [serial, threads] : workers) {
    if (const auto team = threads.size() > 1 ? plain_team(node, threads) : std::nullopt)
      teams.emplace(serial, *team);
  }
  return teams;
}

std::string evidence_of(const JobSummary& job, const Team& team) {
  const std::string text = formatted(
      "The {} {}threads of {}{} had nothing to do for {} of their time", team.threads,
      team.is_openmp ? "OpenMP " : "",
      team.process->rank ? formatted("rank {}", *team.process->rank) : printable(team.process->name),
      on_node(job, team.node->run.node), format_percent(percent_of(team.idle_s, team.whole_s)));
  if (team.least_s > 0.8 * team.most_s) return text + ", each in turn, inside parallel regions.";
  return text + formatted(": thread {} worked for {}, another for {}.", team.busiest_tid.value_or(0),
                          format_duration(team.most_s), format_duration(team.least_s));
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  Team worst;
  std::vector<std::int64_t> ranks;
  double idle_s = 0;
  for (const Snapshot& node : job.nodes) {
    for (const auto& [serial, team] : teams_on(job, node)) {
      if (percent_of(team.idle_s, team.whole_s) < Figure(limits.thread_imbalance_percent)) continue;
      idle_s += team.idle_s;
      if (team.process->rank) ranks.push_back(*team.process->rank);
      if (team.idle_s > worst.idle_s) worst = team;
    }
  }
  // It must matter to the job, and not only to one brief tool in it.
  if (worst.node == nullptr ||
      percent_of(idle_s, share_of_job(job, 1).core_s) < Figure(limits.thread_imbalance_percent / 2))
    return std::nullopt;
  Finding finding{evidence_of(job, worst),
                  "Cut the work into more pieces than threads, and let each take the next when it is free.",
                  {},
                  {idle_s},
                  ascending(std::move(ranks))};
  if (worst.is_openmp) {
    finding.advice =
        "Share out what one thread does alone, and give uneven loops schedule(dynamic). Those with "
        "schedule(runtime) take it from:";
    finding.paste = {"export OMP_SCHEDULE=dynamic"};
  }
  return finding;
}

}  // namespace

extern const Rule thread_imbalance{"thread-imbalance",
                                   Judges::behaviour,
                                   "idle-cores,serial-phase",
                                   "The threads of a process have uneven work",
                                   "OpenMP threads spin at barriers, so all look busy; the probe times what "
                                   "each really works inside parallel "
                                   "regions. Regions that are too small for their threads lose time the same "
                                   "way, and then fewer threads help.\n"
                                   "Other threads are judged only where they plainly are a team: they start "
                                   "together, compute without pause, and "
                                   "end at very different times.",
                                   judge};

}  // namespace jobcard::rules
