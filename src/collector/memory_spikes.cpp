#include "collector/memory_spikes.hpp"

#include <algorithm>

namespace jobcard {

MemorySpikes::MemorySpikes(FaultYield& faults)
    : faults_(faults),
      huge_faults_before_(faults.read_huge_faults()),
      huge_faults_two_before_(huge_faults_before_) {}

/// What a process needed when it reached `mark_bytes`, having needed `before_bytes` earlier.
Reading MemorySpikes::need_at_mark(std::int64_t mark_bytes, std::int64_t file_bytes,
                                   std::int64_t before_bytes, std::int64_t faulted_bytes) {
  constexpr std::int64_t library_bytes = 32 * mebibyte;  // What a program that we never saw may have mapped.
  const std::int64_t growth_bytes = mark_bytes - file_bytes - before_bytes;
  if (growth_bytes <= 0) return std::nullopt;
  // A sixteenth of the file's pages took faults too.
  mapped_bytes_ += std::clamp<std::int64_t>((growth_bytes - faulted_bytes) / 15 * 16, 0, growth_bytes);
  if (faulted_bytes + library_bytes < growth_bytes - growth_bytes / 10) return std::nullopt;
  return before_bytes + std::min(growth_bytes, faulted_bytes);
}

Reading MemorySpikes::peak_bytes(const Look& look, const ProcessTree& tree, std::int64_t needed_bytes,
                                 std::int64_t largest_reaped_bytes) {
  const bool any_fault =
      tree.totals().unseen_faults() > 0 ||
      std::any_of(tree.processes().begin(), tree.processes().end(),
                  [](const auto& process) { return process->own.faults() > process->own_before.faults(); });
  const bool stale = any_fault || look.number % Look::refresh_period == 0;
  const std::int64_t huge_faults = stale ? faults_.read_huge_faults() : huge_faults_before_;
  Reading peak = peak_among_living(tree, needed_bytes, huge_faults - huge_faults_before_);

  // A process's last faults show only when it is reaped, which may be a look later.
  most_unseen_bytes_ =
      std::max(most_unseen_bytes_,
               faults_.most_bytes(tree.totals().unseen_faults(), huge_faults - huge_faults_two_before_));
  if (largest_reaped_bytes > highest_mark_bytes_) {
    // Either the largest process grew after we last saw it, or one that we never saw was larger.
    peak = std::max(peak, need_at_mark(largest_reaped_bytes, largest_seen_.file_bytes,
                                       largest_seen_.needed_bytes(), most_unseen_bytes_));
    highest_mark_bytes_ = largest_reaped_bytes;
  }
  huge_faults_two_before_ = huge_faults_before_;
  huge_faults_before_ = huge_faults;
  needed_before_bytes_ = needed_bytes;
  return peak;
}

Reading MemorySpikes::peak_among_living(const ProcessTree& tree, std::int64_t needed_bytes,
                                        std::int64_t huge_faults) {
  const auto steady_bytes = [](const TrackedProcess& process) {
    return std::min(process.memory.needed_bytes(), process.memory_before.needed_bytes());
  };
  std::int64_t all_steady_bytes = 0;
  for (const auto& process : tree.processes()) all_steady_bytes += steady_bytes(*process);

  Reading peak;
  for (const auto& process : tree.processes()) {
    const ResidentMemory& now = process->memory;
    const ResidentMemory& before = process->memory_before;
    if (now.high_water_bytes > highest_mark_bytes_) {
      highest_mark_bytes_ = now.high_water_bytes;
      largest_serial_ = process->record.serial.value_or(0);
    }
    if (process->record.serial == largest_serial_ && now.high_water_bytes > 0) largest_seen_ = now;
    if (now.high_water_bytes <= before.high_water_bytes) continue;
    if (before.high_water_bytes > 0)
      mapped_bytes_ += std::max<std::int64_t>(now.file_bytes - before.file_bytes, 0);

    const std::int64_t faulted_bytes =
        faults_.most_bytes(process->own.faults() - process->own_before.faults(), huge_faults);
    const std::int64_t before_bytes =
        std::max(before.needed_bytes(), process->sharing.counted_elsewhere_bytes.value_or(0));
    const Reading own = need_at_mark(now.high_water_bytes, std::max(now.file_bytes, before.file_bytes),
                                     before_bytes, faulted_bytes);
    if (own <= Reading(now.needed_bytes() + mebibyte)) continue;
    process->record.memory_peak_bytes = std::max(process->record.memory_peak_bytes, own);
    // Spikes of two processes may not have met, so each is added only to what the rest held throughout.
    const std::int64_t rest_bytes =
        std::min({needed_bytes - now.needed_bytes(), needed_before_bytes_ - before.needed_bytes(),
                  all_steady_bytes - steady_bytes(*process)});
    peak = std::max(peak, Reading(*own + std::max<std::int64_t>(rest_bytes, 0)));
  }
  return peak;
}

}  // namespace jobcard
