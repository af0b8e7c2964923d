#include "collector/shared_pages.hpp"

#include <linux/kcmp.h>
#include <sys/syscall.h>

#include <cstdlib>
#include <unordered_set>

#include "os/clock.hpp"

namespace jobcard {
namespace {

/// 100 ms to begin with, then 0.02% of the elapsed time and of the job's CPU time. A peak that is too
/// low would get the next job killed, so it is worth 500 ms and 0.5%.
std::int64_t allowance_us(std::int64_t elapsed_us, std::int64_t job_cpu_us, bool may_be_peak) {
  return may_be_peak ? 500 * millisecond_us + (elapsed_us + job_cpu_us) / 200
                     : 100 * millisecond_us + (elapsed_us + job_cpu_us) / 5000;
}

/// After vfork a child shows its parent's memory as its own, even to smaps_rollup. Where the kernel will not
/// say so, a real fork is told by starting without the parent's file pages.
bool borrows_address_space(const TrackedProcess& child, const TrackedProcess* parent) {
  if (parent == nullptr) return false;
  if (const long order = ::syscall(SYS_kcmp, child.pid, parent->pid, KCMP_VM, 0, 0); order >= 0)
    return order == 0;
  return child.memory.file_bytes == parent->memory.file_bytes &&
         std::abs(child.memory.anonymous_bytes - parent->memory.anonymous_bytes) <=
             parent->memory.anonymous_bytes / 100;
}

/// The most that a new fork can have been given: what its parent has, or what it has not faulted in.
std::int64_t inherited_bytes(const TrackedProcess& child, const TrackedProcess* parent,
                             std::int64_t page_bytes) {
  const std::int64_t own = child.memory.anonymous_bytes;
  if (parent == nullptr) return own;
  return std::max(std::min(own, parent->memory.anonymous_bytes), own - child.own.faults() * page_bytes);
}

struct Forks {
  std::unordered_set<pid_t> parents;
  std::unordered_set<pid_t> borrowers;
};

Forks find_forks(const ProcessTree& tree) {
  Forks forks;
  for (const auto& process : tree.processes()) {
    if (!process->stat.forked_without_exec || process->memory.anonymous_bytes == 0) continue;
    TrackedProcess* const parent = tree.find(process->stat.parent);
    if (borrows_address_space(*process, parent)) {
      forks.borrowers.insert(process->pid);
      if (process->was_read) parent->memory = process->memory;  // The parent sleeps, so it was not read.
    } else {
      forks.parents.insert(process->stat.parent);
    }
  }
  return forks;
}

}  // namespace

TreeMemory SharedPages::needed(const Look& look, const ProcessTree& tree, std::int64_t peak_bytes) {
  Census census = count(tree);
  const std::int64_t tolerance_bytes = std::max(census.memory.needed_bytes() / 50, 4 * mebibyte);
  const bool may_be_peak =
      census.memory.needed_bytes() + census.memory.maybe_copied_bytes > peak_bytes + tolerance_bytes &&
      census.memory.maybe_copied_bytes > tolerance_bytes;
  if (census.doubt_bytes + census.memory.maybe_copied_bytes <= tolerance_bytes ||
      spent_us_ >= allowance_us(look.time_us, tree.totals().usage().cpu_us, may_be_peak)) {
    return census.memory;
  }
  const std::int64_t began_us = own_cpu_time_us();
  if (measure(look, census.sharers, tolerance_bytes)) {
    mapped_shared_when_measured_bytes_ = census.mapped_shared_bytes;
    census = count(tree);
    counted_elsewhere_when_measured_bytes_ = census.counted_elsewhere_bytes;
  }
  spent_us_ += own_cpu_time_us() - began_us;
  return census.memory;
}

void SharedPages::add_doubts(Census& census, TrackedProcess& process, const TrackedProcess* parent,
                             std::int64_t elsewhere_bytes) const {
  TrackedProcess::Sharing& sharing = process.sharing;
  const bool forked = process.stat.forked_without_exec;
  // Any fault since may have copied a shared page, in a child or in its parent.
  if (!sharing.faults_when_measured) sharing.faults_when_measured = forked ? 0 : process.own_before.faults();
  const std::int64_t with_family_bytes =
      sharing.counted_elsewhere_bytes ? elsewhere_bytes : process.memory.anonymous_bytes;
  census.memory.maybe_copied_bytes +=
      std::min(with_family_bytes, (process.own.faults() - *sharing.faults_when_measured) * page_bytes_);
  // More than its parent has was not inherited from it, unless the parent has let go of some.
  if (forked && !sharing.measured) {
    census.doubt_bytes +=
        std::max<std::int64_t>(elsewhere_bytes - (parent != nullptr ? parent->memory.anonymous_bytes : 0), 0);
  }
}

SharedPages::Census SharedPages::count(const ProcessTree& tree) const {
  const auto [parents_of_forks, borrowers] = find_forks(tree);
  Census census;
  TreeMemory largest;
  for (const auto& process : tree.processes()) {
    const ResidentMemory& memory = process->memory;
    Reading& elsewhere_bytes = process->sharing.counted_elsewhere_bytes;
    const bool forked = process->stat.forked_without_exec;
    const TrackedProcess* const parent = forked ? tree.find(process->stat.parent) : nullptr;
    if (memory.needed_bytes() == 0 || process->hidden) continue;
    if (forked && !elsewhere_bytes) elsewhere_bytes = inherited_bytes(*process, parent, page_bytes_);
    if (borrowers.contains(process->pid)) continue;

    const bool in_family = forked || parents_of_forks.contains(process->pid);
    if (!in_family) process->sharing = {};
    const std::int64_t elsewhere = std::min(elsewhere_bytes.value_or(0), memory.anonymous_bytes);
    census.memory.anonymous_bytes += memory.anonymous_bytes - elsewhere;
    census.counted_elsewhere_bytes += elsewhere;
    census.mapped_shared_bytes += memory.shared_bytes;
    largest = {std::max(largest.anonymous_bytes, memory.anonymous_bytes),
               std::max(largest.shared_bytes, memory.shared_bytes)};
    if (in_family || memory.shared_bytes > 0) census.sharers.push_back(process.get());
    if (in_family) add_doubts(census, *process, parent, elsewhere);
  }
  census.memory.anonymous_bytes = std::max(census.memory.anonymous_bytes, largest.anonymous_bytes);
  const std::int64_t mapped_change = census.mapped_shared_bytes - mapped_shared_when_measured_bytes_;
  census.memory.shared_bytes =
      std::max(largest.shared_bytes, measured_shared_bytes_ + std::min<std::int64_t>(mapped_change, 0));
  if (census.sharers.size() > 1) {
    census.doubt_bytes +=
        std::min(std::abs(mapped_change), census.mapped_shared_bytes - largest.shared_bytes) +
        std::max<std::int64_t>(counted_elsewhere_when_measured_bytes_ - census.counted_elsewhere_bytes, 0);
  }
  return census;
}

bool SharedPages::measure(const Look& look, const std::vector<TrackedProcess*>& sharers,
                          std::int64_t tolerance_bytes) {
  std::vector<std::optional<ProportionalMemory>> shares;
  shares.reserve(sharers.size());
  for (const TrackedProcess* process : sharers) {
    const auto text = read_once(look.root, process_path(process->pid, "smaps_rollup"));
    shares.push_back(parse_smaps_rollup(text.value_or(""), process->memory));
  }
  // The shares add up only if nobody let go of pages, or mapped more shared ones, on the way.
  std::int64_t movement_bytes = 0;
  for (const TrackedProcess* process : sharers) {
    const auto status = read_once(look.root, process_path(process->pid, "status"));
    const ResidentMemory after = parse_resident_memory(status.value_or("")).value_or(ResidentMemory{});
    movement_bytes += std::max<std::int64_t>(process->memory.anonymous_bytes - after.anonymous_bytes, 0) +
                      std::abs(process->memory.shared_bytes - after.shared_bytes);
  }
  if (movement_bytes > tolerance_bytes) return false;

  measured_shared_bytes_ = 0;
  auto share = shares.begin();
  for (TrackedProcess* process : sharers) {
    process->sharing.faults_when_measured = process->own.faults();
    process->sharing.measured = true;
    if (const auto& own = *share++) {
      process->sharing.counted_elsewhere_bytes =
          std::max<std::int64_t>(process->memory.anonymous_bytes - own->anonymous_bytes, 0);
      measured_shared_bytes_ += own->shared_bytes;
    }
  }
  return true;
}

}  // namespace jobcard
