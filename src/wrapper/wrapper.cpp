#include "wrapper/wrapper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>

#include "collector/gpu_reader.hpp"
#include "collector/orders.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/local_socket.hpp"
#include "recording/store.hpp"
#include "sources/gpus/gpus.hpp"
#include "sources/launch.hpp"
#include "wrapper/collector_link.hpp"
#include "wrapper/command.hpp"
#include "wrapper/command_counters.hpp"
#include "wrapper/probe_variables.hpp"
#include "wrapper/reaper.hpp"
#include "wrapper/signal_relay.hpp"

namespace jobcard {
namespace {

bool is_pipe(int descriptor) {
  struct stat status{};
  return ::fstat(descriptor, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/// Our copy of a pipe or socket would keep the other end from seeing the command close it.
/// Files stay open, because closing one drops the POSIX locks that we may have inherited on it.
void let_go_of_inherited_pipes() {
  for (const int descriptor : numbered_entries("/proc/self/fd")) {
    const bool inherited = ::fcntl(descriptor, F_GETFD) == 0;
    if (inherited && descriptor != STDERR_FILENO && is_pipe(descriptor)) let_go_of(descriptor);
  }
}

/// Keeps our own files from becoming a closed standard stream. The command still finds it closed.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) let_go_of(stream);
  }
}

/// The CPU clock runs on through exec, so a program that became us may have left its time on it.
std::int64_t wrapper_cpu_us() {
  constexpr std::int64_t longest_start_up_us = 10 * millisecond_us;
  static const std::int64_t at_first_call_us = own_cpu_time_us();
  return own_cpu_time_us() - (at_first_call_us > longest_start_up_us ? at_first_call_us : 0);
}

struct Position {
  std::int64_t rank = 0;
  std::string election_name;
};

/// Under a launcher, the wrappers of a node find each other by the process that started them all.
Position find_position(CollectorPlan& plan) {
  const SystemRoot root;
  const auto launch = read_launch(root, ::getpid());
  if (!launch || launch->ranks.value_or(0) < 2 || launch->ranks_on_node.value_or(0) < 1) return {};
  const Launcher launcher = find_launcher(root, ::getpid(), *launch);
  plan.launcher = launcher.pid;
  plan.ranks_on_node = *launch->ranks_on_node;
  plan.run.ranks_launched = launch->ranks;
  if (!plan.run.nodes) plan.run.nodes = (*launch->ranks + plan.ranks_on_node - 1) / plan.ranks_on_node;
  return {launch->rank, std::string(protocol_name) + "/launch/" + std::to_string(launcher.pid) + "/" +
                            std::to_string(launcher.start_since_boot_us)};
}

CollectorPlan plan_collector(const WrapperPlan& plan, std::int64_t start_monotonic_us) {
  CollectorPlan collector{plan.run, "", plan.hardware_root, start_monotonic_us};
  RunRecord& run = collector.run;

  run.start_unix_us = unix_time_us() - (monotonic_us() - start_monotonic_us);
  run.id = make_run_id(*run.start_unix_us);
  run.name = plan.program();
  run.node = host_name();
  if (plan.probe && !plan.probe->empty()) run.probe = 1;
  const std::string folder =
      plan.output.empty() ? plan.store + "/" + (run.job_id.empty() ? run.id : run.job_id) : plan.output;
  collector.recording_path = path_of_run(folder, run);
  return collector;
}

/// Returns the socket for our own collector. It listens before the command starts, and so misses nothing.
Descriptor offer_probe(const WrapperPlan& plan) {
  const std::string inbox =
      plan.other_collector ? inbox_of_job(plan.other_collector->job_id) : new_inbox_of_run();
  set_variables(plan.probe ? with_probe(*plan.probe, inbox, !plan.other_collector) : without_probe());
  return plan.probe && !plan.other_collector ? listen_locally(inbox) : Descriptor();
}

struct RankGpus {
  Descriptor claim;
  GpuReader reader;
};

/// The collector sees the GPUs of the rank that started it. Of the ranks that see another set, one reads it.
RankGpus watch_own_gpus(const CollectorPlan& plan, const std::string& election_name, bool started_collector) {
  if (election_name.empty()) return {};
  const std::size_t access = std::hash<std::string>{}(describe_gpu_access(SystemRoot(plan.hardware_root)));
  RankGpus gpus{listen_locally(election_name + "/gpus/" + std::to_string(access)), {}};
  if (gpus.claim && !started_collector) gpus.reader = start_gpu_reader(plan.hardware_root, false);
  return gpus;
}

class Supervisor {
 public:
  Supervisor(WrapperState& state, SignalRelay& relay, CollectorLink& link)
      : state_(state), relay_(relay), link_(link) {}

  void wait_for_command(const WrapperPlan& plan) {
    while (!collect_children()) {
      std::array<pollfd, 2> watched{{{relay_.descriptor(), POLLIN, 0}, {link_.descriptor(), POLLIN, 0}}};
      ::poll(watched.data(), watched.size(), relay_.descriptor() < 0 ? 100 : relay_.watch_terminal());
      if (watched[0].revents != 0) relay_.relay_next();
      if (watched[1].revents != 0) link_.receive();
    }
    state_.end_monotonic_us = monotonic_us();
    state_.phase = WrapperState::Phase::exited;
    link_.show_zombie(state_);
    if (plan.other_collector) plan.other_collector->on_zombie(state_.command);
    state_.wait_status = reap_into(state_.reaped, state_.command);
    state_.phase = WrapperState::Phase::reaped;
    collect_children();
    state_.own_cpu_us = wrapper_cpu_us();
  }

 private:
  /// Reaps orphans and helpers. True once the command has exited, which is left a zombie.
  bool collect_children() {
    for (;;) {
      siginfo_t child{};
      if (::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid == 0) break;
      if (child.si_pid == state_.command) return true;
      reap_other(child.si_pid);
    }
    siginfo_t stop{};
    if (::waitid(P_PID, static_cast<id_t>(state_.command), &stop, WSTOPPED | WNOHANG) == 0 &&
        stop.si_pid != 0) {
      relay_.stop_like_command(stop.si_status);
    }
    return false;
  }

  void reap_other(pid_t pid) {
    auto* const bystander = std::ranges::find(state_.bystanders, pid);
    if (bystander == state_.bystanders.end()) {
      reap_into(state_.reaped, pid);
    } else {
      ::waitpid(pid, nullptr, 0);
      *bystander = 0;
      if (pid == link_.child()) link_.child_was_reaped();
      if (pid == relay_.witness().pid()) relay_.witness().was_reaped();
    }
    state_.own_cpu_us = wrapper_cpu_us();
    if (state_.phase == WrapperState::Phase::running) link_.send(state_);
  }

  WrapperState& state_;
  SignalRelay& relay_;
  CollectorLink& link_;
};

}  // namespace

std::string path_of_run(const std::string& folder, const RunRecord& run) {
  return recording_path(folder, run.step.empty() ? run.id : run.id + "." + step_tag(run.step), run.node);
}

WrapperOutcome wrap(const WrapperPlan& plan) {
  fill_closed_streams();
  const InheritedSignals signals = block_all_signals();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  WrapperState state;
  state.wrapper = ::getpid();
  std::vector<pid_t> bystanders =
      parse_pids(read_once(SystemRoot(), "/proc/thread-self/children").value_or(""));

  Descriptor inbox = offer_probe(plan);

  TaskCounters counters;
  const auto open_counters = plan.counters && !plan.other_collector
                                 ? counter_opener(SystemRoot(plan.hardware_root), counters)
                                 : nullptr;

  // The command starts first: nothing else of ours can delay it.
  state.start_monotonic_us = monotonic_us();
  const StartedCommand command = start_command(plan.arguments, signals, open_counters);
  if (command.exec_error != 0)
    return {W_EXITCODE(report_exec_error(plan.arguments[0], command.exec_error), 0), {}, {}};
  state.command = command.pid;
  const bool in_pipeline = is_pipe(STDOUT_FILENO) || is_pipe(STDERR_FILENO);
  let_go_of_inherited_pipes();

  SignalRelay relay(command.pid, in_pipeline);
  CollectorLink link(std::move(counters));
  RankGpus gpus;
  if (!plan.other_collector) {
    CollectorPlan collector = plan_collector(plan, state.start_monotonic_us);
    const Position position = find_position(collector);
    state.rank = position.rank;
    link.join_or_start(collector, position.election_name, position.rank == 0);
    gpus = watch_own_gpus(collector, position.election_name, link.child() != 0);
  }
  bystanders.insert(bystanders.begin(), {relay.witness().pid(), link.child(), gpus.reader.pid});
  std::copy_n(bystanders.begin(), std::min(bystanders.size(), state.bystanders.size()),
              state.bystanders.begin());
  state.own_cpu_us = wrapper_cpu_us();
  link.send(state, std::move(inbox));
  if (gpus.reader.socket) link.send(state, std::move(gpus.reader.socket));

  Supervisor(state, relay, link).wait_for_command(plan);
  link.finish(state);
  return {state.wait_status, link.card(), link.remains(), link.saved(), link.folder()};
}

}  // namespace jobcard
