#include "sources/counters/event_group.hpp"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include <cerrno>

#include "sources/meters/attributes.hpp"

namespace jobcard {
namespace {

Descriptor open_event(const PerfEvent& event, PerfTarget target, int leader) {
  const bool of_package = target.kind == PerfTarget::Kind::package;
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = event.type;
  wanted.config = event.config[0];
  wanted.config1 = event.config[1];
  wanted.config2 = event.config[2];
  wanted.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  // A package's units refuse any filter.
  if (!of_package) wanted.exclude_kernel = wanted.exclude_hv = 1;
  if (target.kind == PerfTarget::Kind::command) {
    wanted.inherit = 1;
    if (leader < 0) wanted.disabled = wanted.enable_on_exec = 1;
  }
  return Descriptor(
      static_cast<int>(::syscall(SYS_perf_event_open, &wanted, of_package ? -1 : target.number,
                                 of_package ? target.number : -1, leader, PERF_FLAG_FD_CLOEXEC)));
}

Error refusal(int reason, PerfTarget target) {
  Error error{"perf_event_open failed", describe_errno(reason)};
  if (reason != EACCES && reason != EPERM) return error;
  const std::string level = read_word(SystemRoot(), "/proc/sys/kernel/perf_event_paranoid");
  error.remedy = std::string("An administrator would set kernel.perf_event_paranoid to ") +
                 (target.kind == PerfTarget::Kind::package ? "0" : "2") + " or less" +
                 (level.empty() ? "" : " (it is " + level + ")") + ", and allow the call in containers.";
  return error;
}

}  // namespace

void ScaledCounts::advance_to(const Raw& now) {
  if (now.running_ns <= last_.running_ns || now.enabled_ns <= last_.enabled_ns) return;
  const double scale = static_cast<double>(now.enabled_ns - last_.enabled_ns) /
                       static_cast<double>(now.running_ns - last_.running_ns);
  for (std::size_t event = 0; event < most_events; ++event) {
    // Signed, since a total can dip while a child's counts move to its parent.
    const auto growth = static_cast<std::int64_t>(now.values.at(event) - last_.values.at(event));
    if (growth <= 0) continue;
    counts_.at(event) += static_cast<double>(growth) * scale;
    last_.values.at(event) = now.values.at(event);
  }
  last_.enabled_ns = now.enabled_ns;
  last_.running_ns = now.running_ns;
}

bool perf_is_forbidden() {
  // Filters, and paranoid levels above 2, refuse the call before its arguments are looked at.
  return ::syscall(SYS_perf_event_open, nullptr, 0, -1, -1, 0UL) < 0 && errno != EFAULT;
}

Result<EventGroup> EventGroup::open(std::span<const PerfEvent> events, PerfTarget target) {
  EventGroup group;
  for (const PerfEvent& event : events) {
    Descriptor opened = open_event(event, target, group.events_.empty() ? -1 : group.events_.front().get());
    if (!opened) return refusal(errno, target);
    group.adopt(std::move(opened));
  }
  return group;
}

bool EventGroup::read() {
  ScaledCounts::Raw raw;
  if (events_.empty() || ::read(events_.front().get(), &raw, sizeof raw) <= 0 || raw.events != events_.size())
    return false;
  counts_.advance_to(raw);
  return true;
}

}  // namespace jobcard
