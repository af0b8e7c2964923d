#include "analysis/ending.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include "analysis/stall.hpp"
#include "model/scan.hpp"

namespace jobcard {
namespace {

/// Kills in a cgroup that the job shares count as its own only if it died as such a victim does.
Reading own_oom_kills(const Snapshot& measured) {
  const bool own_cgroup = measured.job.memory_source == static_cast<std::int64_t>(UsageSource::cgroup);
  const bool died_of_sigkill = measured.run.signal == SIGKILL || measured.run.exit_code == 128 + SIGKILL;
  return own_cgroup || died_of_sigkill || measured.job.oom_kills == 0 ? measured.job.oom_kills : std::nullopt;
}

std::string recorded_state(const JobSummary& summary, bool job_goes_on) {
  const RunRecord& run = summary.measured.run;
  const bool has_status = run.exit_code || run.signal;
  if (job_goes_on && !(run.end_us && has_status)) return "RUNNING";
  // Slurm ends a job at its limit with the same signal as scancel does.
  const bool terminated = run.terminated_us.has_value();
  if (terminated && run.requested_time_us && *run.terminated_us >= *run.requested_time_us - 2 * second_us)
    return "TIMEOUT";
  if (!run.end_us || !has_status) return "UNKNOWN";
  // Slurm holds a kill against the job even if its script went on.
  if (summary.memory.oom_kills > Reading(0) && (run.exit_code != 0 || run.joined_us)) return "OUT_OF_MEMORY";
  if (run.exit_code == 0 && !terminated) return "COMPLETED";
  constexpr std::array<Reading, 4> requests_to_end{SIGHUP, SIGINT, SIGKILL, SIGTERM};
  return terminated || std::count(requests_to_end.begin(), requests_to_end.end(), run.signal) > 0
             ? "CANCELLED"
             : "FAILED";
}

std::string cause_of_death(const JobSummary::Job& job, bool under_slurm) {
  constexpr auto causes = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"OUT_OF_ME", "the job was killed for lack of memory"},
      {"TIMEOUT", "the job reached its time limit"},
      {"DEADLINE", "the job reached its deadline"},
      {"NODE_FAIL", "a node of the job failed"},
      {"PREEMPTED", "the job had to make way for another"},
      {"REQUEUED", "the job was requeued"},
  });
  for (const auto& [state, cause] : causes) {
    if (job.state.starts_with(state)) return std::string(cause);
  }
  if (!job.elapsed_s) return "";
  if (job.state == "CANCELLED" && under_slurm) return "the job was cancelled";
  return job.signal ? "the command was killed by " + signal_name(*job.signal) : "";
}

/// srun's tasks are started by Slurm, outside the process tree of a single command.
bool misses_steps(const JobSummary& summary) {
  return std::ranges::any_of(summary.nodes, [](const Snapshot& node) {
    return std::ranges::any_of(node.processes, [](const ProcessRecord& process) {
      return process.name == "srun" && process.step.empty();
    });
  });
}

std::string share(Reading part, Reading whole) {
  return std::to_string(part.value_or(0)) + " of " + std::to_string(whole.value_or(0));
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

bool is_unfinished(std::string_view state) {
  return list_contains("PENDING,RUNNING,SUSPENDED,CONFIGURING,COMPLETING,RESIZING", state);
}

void judge_ending(JobSummary& summary, const AccountingRow* accounted, const Circumstances& known) {
  const RunRecord& run = summary.measured.run;
  JobSummary::Job& job = summary.job;
  const bool recorded = !summary.nodes.empty();
  summary.memory.oom_kills = own_oom_kills(summary.measured);
  job.state = recorded_state(summary, known.collectors_run || known.job_goes_on);
  job.exit_code = run.exit_code;
  job.signal = run.signal;
  // Accounting lags by some seconds, so a whole job's own last word goes before its "RUNNING".
  const bool lags = accounted != nullptr && is_unfinished(accounted->state) && run.joined_us &&
                    job.state != "UNKNOWN" && accounted->state != "SUSPENDED";
  if (accounted != nullptr && !accounted->state.empty() && !lags) {
    job.state = accounted->state;
    job.exit_code = is_unfinished(job.state) || accounted->signal || accounted->never_started
                        ? std::nullopt
                        : accounted->exit_code;
    job.signal = accounted->signal;
  }

  const auto because = [&](bool applies, std::string reason) {
    if (applies && !reason.empty()) job.partial_because.push_back(std::move(reason));
  };
  // Slurm calls a step that crashed CANCELLED too.
  const bool cancelled =
      run.terminated_us ||
      (accounted != nullptr && (!job.signal || job.signal == SIGTERM || job.signal == SIGKILL));
  const std::string cause = cause_of_death(job, cancelled);
  // A requeue looks the same from inside the job.
  const bool hung = was_ended_for_hanging(summary.nodes);
  because(hung, "--kill-on-hang ended a command that made no progress");
  because(!hung || cause != "the job was cancelled",
          accounted == nullptr && cause == "the job was cancelled" ? cause + " or requeued" : cause);
  // On cgroup v1 a step's count of kills vanishes with the step, often before we have read it.
  const bool at_limit =
      percent_of(as_figure(summary.memory.peak_bytes), as_figure(run.memory_limit_bytes)) > Figure(90);
  if (accounted == nullptr && !run.job_id.empty() && at_limit && summary.memory.oom_kills <= Reading(0)) {
    because(job.state == "FAILED",
            "it failed with its memory at the limit, so a step was probably killed for lack of memory");
    if (job.state == "COMPLETED")
      summary.notes.emplace_back("Memory came close to the limit. If srun reported a kill, that is why.");
  }
  because(run.wrappers_lost > Reading(0),
          "the command's end was not seen, since its launcher or someone else killed jobcard first");
  because(recorded && !run.end_us && !known.collectors_run, "the recording stops before the end of the job");
  because(list_contains("process tree,cgroup", summary.cpu.source) && misses_steps(summary),
          "it lacks the steps that srun started; put 'jobcard run' just before srun, or use 'jobcard start'");
  because(known.damaged, "part of the recording is damaged");
  const bool lacks_nodes = recorded && run.nodes > Reading(std::ssize(summary.nodes));
  because(lacks_nodes, "it saw " + share(std::ssize(summary.nodes), run.nodes) + " nodes");
  because(!lacks_nodes && run.ranks_wrapped && run.ranks_wrapped < run.ranks_launched,
          "it covers " + share(run.ranks_wrapped, run.ranks_launched) + " ranks");
}

}  // namespace jobcard
