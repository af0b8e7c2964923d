#include "sentry/victims.hpp"

#include <csignal>

#include "collector/protocol.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "scheduler/slurm_command.hpp"
#include "sources/system_root.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

/// Time to write a checkpoint's last words, and for rank 0 to print the card.
constexpr std::int64_t grace_us = 10 * second_us;

std::optional<TaskStat> living_stat(pid_t pid) {
  auto stat = parse_stat(read_once(SystemRoot(), process_path(pid, "stat")).value_or(""));
  return stat && (stat->state != 'Z' || stat->threads > 1) ? stat : std::nullopt;
}

}  // namespace

std::vector<pid_t> children_of(pid_t pid) {
  std::vector<pid_t> children;
  for (const pid_t tid : numbered_entries(process_path(pid, "task"))) {
    const auto own = parse_pids(read_once(SystemRoot(), thread_path(pid, tid, "children")).value_or(""));
    children.insert(children.end(), own.begin(), own.end());
  }
  return children;
}

void Victims::add(pid_t pid) {
  const auto stat = living_stat(pid);
  if (stat && !is_own_process_name(stat->name)) starts_us_.emplace(pid, stat->start_since_boot_us);
}

void Victims::find() {
  // It knows the node's other ranks too.
  if (post_.has_own_collector()) {
    for (const Resident& resident : ask_census(post_.collector_socket()).value_or(std::vector<Resident>()))
      add(resident.pid);
  }
  std::vector<pid_t> found = ::getppid() == post_.wrapper ? children_of(post_.wrapper) : std::vector<pid_t>();
  std::erase_if(found, [&](pid_t pid) {
    return pid == ::getpid() || std::count(bystanders_.begin(), bystanders_.end(), pid) > 0;
  });
  while (!found.empty()) {
    const pid_t pid = found.back();
    found.pop_back();
    if (read_word(SystemRoot(), process_path(pid, "comm")) == control_name) continue;
    add(pid);
    const std::vector<pid_t> children = children_of(pid);
    found.insert(found.end(), children.begin(), children.end());
  }
}

void Victims::forget_ended() {
  std::erase_if(starts_us_, [](const auto& victim) {
    const auto stat = living_stat(victim.first);
    return !stat || stat->start_since_boot_us != victim.second;
  });
}

void Victims::send(int signal) {
  forget_ended();
  for (const auto& [pid, start_us] : starts_us_) ::kill(pid, signal);
}

bool Victims::signal_step(const std::string& name) const {
  const Failure failure = ask_slurm(
      {"scancel", "--signal=" + name, variable("SLURM_JOB_ID") + "." + post_.step}, grace_us,
      [](std::string_view) {},
      [](std::string_view variable_name) { return !variable_name.starts_with("SCANCEL_"); });
  if (failure) warn("ending only this node's ranks: " + failure->message());
  return !failure;
}

void Victims::end() {
  // Only Slurm reaches a step's other tasks. Other launchers end them all when one is killed.
  const bool reaches_all = post_.has_own_collector() && variable("SLURM_STEP_NUM_NODES") == "1";
  if (!post_.step.empty() && !reaches_all && signal_step("TERM")) {
    wait_until(-1, 0, monotonic_us() + grace_us);
    if (signal_step("KILL")) return;
  }
  find();
  send(SIGTERM);
  send(SIGCONT);
  const std::int64_t deadline_us = monotonic_us() + grace_us;
  for (; !starts_us_.empty() && monotonic_us() < deadline_us; forget_ended())
    wait_until(-1, 0, monotonic_us() + 20 * millisecond_us);
  find();
  send(SIGKILL);
}

}  // namespace jobcard
