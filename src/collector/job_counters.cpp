#include "collector/job_counters.hpp"

#include <utility>

#include "os/clock.hpp"

namespace jobcard {
namespace {

bool has_room(const TaskCounters& counters, std::int64_t descriptors_below) {
  for (const auto& group : counters.groups()) {
    for (const Descriptor& event : group.events.descriptors()) {
      if (!event || event.get() >= descriptors_below) return false;
    }
  }
  return true;
}

}  // namespace

JobCounters::JobCounters(const SystemRoot& hardware, const CollectorPlan& plan)
    : descriptors_below_(::sysconf(_SC_OPEN_MAX) - 64 - plan.ranks_on_node) {
  if (!plan.counters || plan.whole_job_id.empty()) return;
  if (auto events = find_job_events(hardware)) events_ = std::move(*events);
}

void JobCounters::adopt(std::size_t wrapper, const CounterMessage& message, Descriptor event) {
  TaskCounters& counters = arriving_[wrapper];
  counters.adopt(std::move(event), message.meaning, message.leads_group);
  if (!message.is_last) return;
  if (has_room(counters, descriptors_below_)) commands_.push_back(std::move(counters));
  arriving_.erase(wrapper);
}

/// Each thread has counters of its own, which are not inherited. Otherwise nothing could tell whether a
/// newly found orphan is being counted already.
void JobCounters::follow_threads(const Sample& sample) {
  constexpr std::size_t most_threads = 2048;
  constexpr std::int64_t worth_counting_us = 5 * millisecond_us;
  for (const ThreadRecord& thread : sample.ended_threads) {
    if (auto ended = threads_by_serial_.extract(thread.serial)) of_ended_threads_.add(ended.mapped().read());
  }
  for (const ThreadRecord* thread : sample.changed_threads) {
    if (threads_by_serial_.size() >= most_threads) return;
    if (thread->cpu_us < Reading(worth_counting_us) || !thread->tid) continue;
    const auto [entry, is_new] = threads_by_serial_.try_emplace(thread->serial);
    if (!is_new) continue;
    auto counters = TaskCounters::open(events_, {PerfTarget::Kind::thread, static_cast<int>(*thread->tid)});
    if (counters && has_room(*counters, descriptors_below_)) entry->second = std::move(*counters);
  }
}

void JobCounters::read_all(const JobRecord& job) {
  const std::int64_t cpu_before_us = own_cpu_time_us();
  counts_ = of_ended_threads_;
  for (TaskCounters& command : commands_) counts_.add(command.read());
  for (auto& [serial, thread] : threads_by_serial_) counts_.add(thread.read());
  // Reading interrupts every running thread, so it gets a quarter of a millisecond in each second.
  const std::int64_t pause_us = std::min(4000 * (own_cpu_time_us() - cpu_before_us), flush_period_us);
  read_due_us_ = job.time_us.value_or(0) + pause_us;

  // The kernel gives the counters' time with that in system calls, which they do not count.
  const auto cpu_us = static_cast<double>(job.cpu_us.value_or(0));
  const double covered =
      cpu_us > 0 ? std::min(static_cast<double>(counts_.covered_ns) / 1000 / cpu_us, 1.0) : 0;
  const auto user_us = static_cast<std::int64_t>(covered * static_cast<double>(job.user_us.value_or(0)));
  counted_user_us_ = std::max(counted_user_us_, user_us);
}

void JobCounters::sample(const Sample& sample, bool exact, MeterRecord& record) {
  if (!events_.empty()) follow_threads(sample);
  const bool parts_changed =
      std::exchange(parts_, sample.parts.size()) != sample.parts.size() || !sample.ended_parts.empty();
  const bool any_open = !commands_.empty() || !threads_by_serial_.empty() || of_ended_threads_.covered_ns > 0;
  if (any_open && (exact || parts_changed || sample.job.time_us >= Reading(read_due_us_)))
    read_all(sample.job);
  if (counts_.covered_ns == 0) return;
  record.counted_cpu_us = counted_user_us_;
  record.kilocycles = static_cast<std::int64_t>(counts_.cycles / 1e3);
  record.kiloinstructions = static_cast<std::int64_t>(counts_.instructions / 1e3);
  // Events that were refused, or never had a turn, would leave a total that is too low.
  if (counts_.flop_covered_ns >= counts_.covered_ns / 10 * 9)
    record.megaflop = static_cast<std::int64_t>(counts_.flop / 1e6);
}

}  // namespace jobcard
