#include "collector/process_tree.hpp"

#include <algorithm>
#include <utility>

#include "collector/last_stretch.hpp"
#include "model/scan.hpp"

namespace jobcard {

namespace {

void count_once(Look& look, TrackedProcess& process) {
  if (!std::exchange(process.counted, true)) ++look.processes_seen;
}

}  // namespace

TrackedProcess* ProcessTree::find(pid_t pid) const {
  const auto found = by_pid_.find(pid);
  return found == by_pid_.end() ? nullptr : found->second;
}

void ProcessTree::sample(Look& look, std::span<const TreeRoot> roots, std::span<const TopProcess> tops,
                         Reading cpu_at_least_us) {
  look.running_threads = 0;
  look.expect_running(threads_that_ran_);
  const Processes ended = refresh_known(look);
  find_new(look, roots, tops);
  look.new_tids = {};
  add_up(look, roots, ended, cpu_at_least_us);
  for (const auto& process : ended) {
    process->threads.end_all(look, process->record.inferred_cpu_us.value_or(0));
    if (process->counted) look.sample.ended_processes.push_back(std::move(process->record));
  }
  for (const auto& process : processes_) {
    if (process->hidden) continue;
    count_once(look, *process);
    look.sample.processes.push_back(&process->record);
    process->threads.report(look);
  }
  threads_that_ran_ = std::ssize(look.sample.changed_threads);
}

void ProcessTree::remember() {
  for (const auto& process : processes_) {
    process->own_before = process->own;
    process->memory_before = process->memory;
  }
}

void ProcessTree::sample_zombie(Look& look, pid_t pid) {
  look.running_threads = 0;
  look.expect_running(0);
  if (TrackedProcess* const process = find(pid)) {
    process->sample(look, true);
  } else if (const auto stat = parse_stat(read_once(look.root, process_path(pid, "stat")).value_or(""))) {
    adopt(look, pid, stat->parent);
  }
  if (TrackedProcess* const process = find(pid); process != nullptr && !process->hidden) {
    count_once(look, *process);
    process->threads.count_all(look);
  }
}

/// Returns those that have ended.
ProcessTree::Processes ProcessTree::refresh_known(Look& look) {
  Processes ended;
  std::unordered_set<pid_t> ended_pids;
  // Parents are read before their children, so a child that is reaped in between is missed for one
  // look, and is never both seen alive and found in its parent's counts.
  for (auto& process : processes_) {
    // Whether a process has a parent decides where its time counts, and that changes without its running.
    const bool may_have_left_parent = process->stat.state == 'Z' || ended_pids.contains(process->stat.parent);
    if (process->sample(look, may_have_left_parent)) continue;
    ended_pids.insert(process->pid);
    by_pid_.erase(process->pid);
    ended.push_back(std::move(process));
  }
  std::erase(processes_, nullptr);
  return ended;
}

void ProcessTree::find_new(Look& look, std::span<const TreeRoot> roots, std::span<const TopProcess> tops) {
  for (const TopProcess& top : tops) adopt(look, top.pid, 0, &top.step);
  for (const auto& [state, alive] : roots) {
    if (!alive) continue;
    if (state.phase == WrapperState::Phase::running) adopt(look, state.command, state.wrapper);
    const std::string children = thread_path(state.wrapper, state.wrapper, "children");
    for (const pid_t child : parse_pids(read_once(look.root, children).value_or(""))) {
      const auto& others = state.bystanders;
      if (std::ranges::find(others, child) == others.end()) adopt(look, child, state.wrapper);
    }
  }
  if (!last_pid_ && !roots.empty()) last_pid_ = roots.front().state.command;
  const bool probed = probe_new_pids(look);
  std::vector<pid_t> children;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (std::size_t next = 0; next < processes_.size(); ++next) {
    if (!processes_[next]->was_read) continue;
    children.clear();
    processes_[next]->threads.find_children(look, !probed, children);
    for (const pid_t child : children) adopt(look, child);
  }
}

/// Linux lists children per thread. With many threads it is cheaper to try each pid handed out since
/// the last look, if those are fewer. False if that was not done.
bool ProcessTree::probe_new_pids(Look& look) {
  const Reading before = last_pid_;
  const auto newest = parse_integer(trim(read_once(look.root, "/proc/sys/kernel/ns_last_pid").value_or("")));
  last_pid_ = newest.value_or(-1);
  if (look.detail_period == 1 || before <= Reading(0) || newest < before) return false;
  if (*newest - *before - std::ssize(look.new_tids) > look.running_threads) return false;
  for (auto pid = static_cast<pid_t>(*before + 1); pid <= *newest; ++pid) {
    if (!look.new_tids.contains(pid)) adopt(look, pid);
  }
  return true;
}

void ProcessTree::adopt(Look& look, pid_t pid, pid_t wrapper, const std::string* top_step) {
  if (by_pid_.contains(pid)) return;
  const auto stat = parse_stat(read_once(look.root, process_path(pid, "stat")).value_or(""));
  if (!stat || !stat->leads_process || pid == ::getpid()) return;
  const TrackedProcess* const parent = find(stat->parent);
  if (parent == nullptr && top_step == nullptr && (wrapper == 0 || stat->parent != wrapper)) return;
  std::string step = top_step != nullptr ? *top_step : "";
  if (parent != nullptr) step = parent->record.step;
  if (auto process =
          TrackedProcess::open(look, pid, *stat, step, parent != nullptr && parent->hides_children)) {
    by_pid_.emplace(pid, process.get());
    processes_.push_back(std::move(process));
  }
}

void ProcessTree::add_up(Look& look, std::span<const TreeRoot> roots, const Processes& ended,
                         Reading cpu_at_least_us) {
  std::erase_if(steps_, [](const auto& step) { return step.second.living() == 0; });
  for (const TreeRoot& root : roots) totals_.count_reaped(root.state.reaped);
  for (const auto& process : processes_) {
    totals_.count_living(*process);
    if (look.whole_job) steps_[process->record.step].count_living(*process);
  }
  // Slurm reaps the top processes of a whole job, so their counts reach no process of ours.
  std::unordered_map<pid_t, bool> departs;
  std::vector<Ended<ProcessRecord>> paces;
  for (const auto& process : ended) {
    const auto parent = departs.find(process->stat.parent);
    const bool for_good =
        look.whole_job && (parent != departs.end() ? parent->second : find(process->stat.parent) == nullptr);
    departs[process->pid] = for_good;
    totals_.count_ended(*process, for_good);
    if (look.whole_job) steps_[process->record.step].count_ended(*process, for_good);
    if (!process->hidden) paces.push_back({&process->record, process->busy_cpus});
  }
  add_last_stretch<ProcessRecord>(paces, totals_.settle(cpu_at_least_us), look.time_us);
  for (const auto& process : ended) {
    if (departs[process->pid])
      steps_[process->record.step].count_estimate(process->record.inferred_cpu_us.value_or(0));
  }
  for (auto& [step, ledger] : steps_) ledger.settle(std::nullopt);
}

}  // namespace jobcard
