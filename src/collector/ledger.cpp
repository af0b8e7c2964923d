#include "collector/ledger.hpp"

#include <utility>

namespace jobcard {

void Ledger::Sums::add(const Usage& more, const std::optional<IoCounts>& more_io) {
  usage.add(more);
  if (!more_io) return;
  if (!io) io.emplace();
  add_counts(*io, *more_io);
}

void Ledger::Sums::add(const TrackedProcess& process) {
  add(process.own, process.hides_children ? std::nullopt : process.io);
  usage.add(Usage::from(process.stat.reaped_children));
}

void Ledger::count_growth(const TrackedProcess& process, bool memory_is_gone) {
  Usage growth = process.own;
  growth.add(process.own_before, -1);
  open_.growth.add(growth);
  if (memory_is_gone) open_.faults_without_memory += growth.faults();
  if (process.hidden) hidden_cpu_us_ += growth.cpu_us;
}

void Ledger::count_living(const TrackedProcess& process) {
  open_.kernel.add(process);
  count_growth(process, process.memory.high_water_bytes == 0);
  ++open_.living;
}

void Ledger::count_ended(const TrackedProcess& process, bool for_good) {
  if (for_good) departed_.add(process);
  count_growth(process, true);
}

void Ledger::count_reaped(const ReapedUsage& reaped) {
  open_.kernel.add(Usage::from(reaped.cpu), reaped.io_known ? std::optional(reaped.io) : std::nullopt);
}

std::int64_t Ledger::settle(Reading cpu_at_least_us) {
  Open look = std::exchange(open_, {});
  look.kernel.add(departed_.usage, departed_.io);
  const std::int64_t before_us = usage_.cpu_us;
  usage_.add(look.growth);
  const Usage seen = usage_;
  usage_.raise_to(look.kernel.usage);
  // Growth is never added to the outside figure: that may hold a process which we find only later.
  processes_cpu_us_ = std::max(processes_cpu_us_ + look.growth.cpu_us, look.kernel.usage.cpu_us);
  usage_.cpu_us = std::max({before_us, processes_cpu_us_, cpu_at_least_us.value_or(0)});
  unseen_faults_ = usage_.faults() - seen.faults() + look.faults_without_memory;
  living_ = look.living;
  if (look.kernel.io) {
    raise_counts(*look.kernel.io, io_.value_or(IoCounts{}));
    io_ = look.kernel.io;
  }
  return std::max<std::int64_t>(usage_.cpu_us - seen.cpu_us, 0);
}

}  // namespace jobcard
