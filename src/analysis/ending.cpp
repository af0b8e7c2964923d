#include "analysis/ending.hpp"

#include <algorithm>
#include <array>
#include <csignal>

namespace jobcard {
namespace {

/// Kills in a cgroup that the job shares count as its own only if it died as such a victim does.
Reading own_oom_kills(const Snapshot& measured) {
  const bool own_cgroup = measured.job.memory_source == static_cast<std::int64_t>(UsageSource::cgroup);
  const bool died_of_sigkill = measured.run.signal == SIGKILL || measured.run.exit_code == 128 + SIGKILL;
  return own_cgroup || died_of_sigkill || measured.job.oom_kills == 0 ? measured.job.oom_kills : std::nullopt;
}

std::string state_of(const RunRecord& run, Reading oom_kills, bool running) {
  if (!run.end_us) return running ? "RUNNING" : "UNKNOWN";
  if (!run.exit_code && !run.signal) return "UNKNOWN";
  if (run.exit_code == 0) return "COMPLETED";
  if (oom_kills > Reading(0)) return "OUT_OF_MEMORY";
  constexpr std::array<Reading, 4> requests_to_end{SIGHUP, SIGINT, SIGKILL, SIGTERM};
  return std::count(requests_to_end.begin(), requests_to_end.end(), run.signal) > 0 ? "CANCELLED" : "FAILED";
}

}  // namespace

std::string signal_name(std::int64_t signal) {
  constexpr auto names = std::to_array<std::pair<int, std::string_view>>({{SIGHUP, "HUP"},
                                                                          {SIGINT, "INT"},
                                                                          {SIGQUIT, "QUIT"},
                                                                          {SIGILL, "ILL"},
                                                                          {SIGTRAP, "TRAP"},
                                                                          {SIGABRT, "ABRT"},
                                                                          {SIGBUS, "BUS"},
                                                                          {SIGFPE, "FPE"},
                                                                          {SIGKILL, "KILL"},
                                                                          {SIGUSR1, "USR1"},
                                                                          {SIGSEGV, "SEGV"},
                                                                          {SIGUSR2, "USR2"},
                                                                          {SIGPIPE, "PIPE"},
                                                                          {SIGALRM, "ALRM"},
                                                                          {SIGTERM, "TERM"},
                                                                          {SIGXCPU, "XCPU"},
                                                                          {SIGXFSZ, "XFSZ"},
                                                                          {SIGSYS, "SYS"}});
  for (const auto& [number, name] : names) {
    if (number == signal) return "SIG" + std::string(name);
  }
  return "signal " + std::to_string(signal);
}

Ending judge_ending(const Recording& recording, bool running) {
  const RunRecord& run = recording.snapshot.run;
  Ending ending;
  ending.oom_kills = own_oom_kills(recording.snapshot);
  ending.state = state_of(run, ending.oom_kills, running);
  const auto because = [&](bool applies, std::string reason) {
    if (applies) ending.partial_because.push_back(std::move(reason));
  };
  const bool out_of_memory = ending.state == "OUT_OF_MEMORY";
  because(out_of_memory, "the job was killed for lack of memory");
  because(run.signal && !out_of_memory, "the command was killed by " + signal_name(run.signal.value_or(0)));
  because(run.wrappers_lost > Reading(0), "jobcard was killed before the command ended");
  because(!run.end_us && !running, "the recording stops before the end of the job");
  because(recording.damaged, "part of the recording is damaged");
  because(run.ranks_wrapped && run.ranks_wrapped < run.ranks_launched,
          "it covers " + std::to_string(run.ranks_wrapped.value_or(0)) + " of " +
              std::to_string(run.ranks_launched.value_or(0)) + " ranks");
  return ending;
}

}  // namespace jobcard
