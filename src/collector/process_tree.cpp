#include "collector/process_tree.hpp"

#include <algorithm>
#include <utility>

#include "collector/last_stretch.hpp"
#include "model/scan.hpp"

namespace jobcard {

namespace {

void report_ended(Look& look, const ProcessTree::Processes& ended, std::int64_t unseen_us) {
  std::vector<Ended<ProcessRecord>> paces;
  for (const auto& process : ended) paces.push_back({&process->record, process->busy_cpus});
  add_last_stretch<ProcessRecord>(paces, unseen_us, look.time_us);
  for (const auto& process : ended) {
    process->threads.end_all(look, process->record.inferred_cpu_us.value_or(0));
    look.sample.ended_processes.push_back(std::move(process->record));
  }
}

}  // namespace

TrackedProcess* ProcessTree::find(pid_t pid) const {
  const auto found = by_pid_.find(pid);
  return found == by_pid_.end() ? nullptr : found->second;
}

void ProcessTree::sample(Look& look, std::span<const TreeRoot> roots) {
  look.running_threads = 0;
  look.expect_running(threads_that_ran_);
  const Processes ended = refresh_known(look);
  find_new(look, roots);
  look.new_tids = {};
  report_ended(look, ended, add_up(roots, ended));
  for (const auto& process : processes_) {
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
}

/// Returns those that have ended.
ProcessTree::Processes ProcessTree::refresh_known(Look& look) {
  Processes ended;
  // Parents are read before their children, so a child that is reaped in between is missed for one
  // look, and is never both seen alive and found in its parent's counts.
  for (auto& process : processes_) {
    if (process->sample(look, false)) continue;
    by_pid_.erase(process->pid);
    ended.push_back(std::move(process));
  }
  std::erase(processes_, nullptr);
  return ended;
}

void ProcessTree::find_new(Look& look, std::span<const TreeRoot> roots) {
  for (const auto& [state, alive] : roots) {
    if (!alive) continue;
    if (state.phase == WrapperState::Phase::running) adopt(look, state.command, state.wrapper);
    const std::string children = thread_path(state.wrapper, state.wrapper, "children");
    for (const pid_t child : parse_pids(read_once(look.root, children).value_or(""))) {
      const auto& others = state.bystanders;
      if (std::find(others.begin(), others.end(), child) == others.end()) adopt(look, child, state.wrapper);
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
    for (const pid_t child : children) adopt(look, child, 0);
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
    if (!look.new_tids.contains(pid)) adopt(look, pid, 0);
  }
  return true;
}

void ProcessTree::adopt(Look& look, pid_t pid, pid_t wrapper) {
  if (by_pid_.contains(pid)) return;
  const auto stat = parse_stat(read_once(look.root, process_path(pid, "stat")).value_or(""));
  if (!stat || !stat->leads_process) return;
  if (!by_pid_.contains(stat->parent) && (wrapper == 0 || stat->parent != wrapper)) return;
  if (auto process = TrackedProcess::open(look, pid, *stat)) {
    by_pid_.emplace(pid, process.get());
    processes_.push_back(std::move(process));
  }
}

/// Returns the CPU time since the last look that was not seen in any process.
std::int64_t ProcessTree::add_up(std::span<const TreeRoot> roots, const Processes& ended) {
  // Two lower bounds, of which the larger holds. The kernel's sums miss a child that was reaped during
  // this look, or that nobody waits for; what we saw grow misses those that lived between looks.
  Usage kernel;
  Usage growth;
  std::int64_t faults_of_ended = 0;
  const auto add_growth = [&](const TrackedProcess& process, bool memory_is_gone) {
    growth.add(process.own);
    growth.add(process.own_before, -1);
    if (memory_is_gone) faults_of_ended += process.own.faults() - process.own_before.faults();
  };
  for (const auto& process : ended) add_growth(*process, true);
  IoCounts io;
  bool io_known = false;
  for (const TreeRoot& root : roots) {
    kernel.add(Usage::from(root.state.reaped.cpu));
    add_counts(io, root.state.reaped.io);
    io_known = io_known || root.state.reaped.io_known;
  }
  for (const auto& process : processes_) {
    kernel.add(process->own);
    kernel.add(Usage::from(process->stat.reaped_children));
    add_growth(*process, process->memory.high_water_bytes == 0);
    if (process->io) add_counts(io, *process->io);
    io_known = io_known || process->io;
  }
  usage_.add(growth);
  const std::int64_t faults_seen = usage_.faults() - faults_of_ended;
  const std::int64_t cpu_seen_us = usage_.cpu_us;
  usage_.raise_to(kernel);
  unseen_faults_ = usage_.faults() - faults_seen;
  if (io_known) {
    raise_counts(io, io_.value_or(IoCounts{}));
    io_ = io;
  }
  return usage_.cpu_us - cpu_seen_us;
}

}  // namespace jobcard
