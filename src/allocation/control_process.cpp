#include "allocation/control_process.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "allocation/fleet.hpp"
#include "collector/orders.hpp"
#include "collector/protocol.hpp"
#include "model/node_lists.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"
#include "recording/store.hpp"
#include "scheduler/squeue.hpp"
#include "sources/launch.hpp"

namespace jobcard {
namespace {

/// When the job's script or shell started, which is finer than Slurm's whole seconds.
std::int64_t script_start_since_boot_us(const std::string& raw_job_id) {
  const SystemRoot root;
  std::int64_t start_us = read_clock_us(CLOCK_BOOTTIME).value_or(0);
  for (pid_t pid = ::getpid();;) {
    const auto environment = root.read(process_path(pid, "environ"));
    if (!environment || find_variable(*environment, "SLURM_JOB_ID") != raw_job_id) return start_us;
    const auto stat = parse_stat(read_once(root, process_path(pid, "stat")).value_or(""));
    if (!stat) return start_us;
    start_us = stat->start_since_boot_us;
    pid = stat->parent;
  }
}

class Control {
 public:
  Control(const std::vector<AllocationPlan>& plans, LauncherKind launcher, Descriptor listener)
      : fleet_(plans, launcher), folder_(plans.front().folder), listener_(std::move(listener)) {}

  void run(bool script_is_on_a_node) {
    fleet_.launch(script_is_on_a_node);
    // Whoever started us is waiting for an answer, even if nothing was launched.
    for (bool first = true; listener_ && (first || fleet_.running()); first = false) {
      std::vector<int> sockets{listener_.get()};
      for (const Descriptor& holder : holders_) sockets.push_back(holder.get());
      if (!fleet_.wait(monotonic_us() + (fleet_.running() ? hour_us : second_us), sockets)) continue;
      serve_newcomer();
      serve_holders();
    }
  }

 private:
  void serve_newcomer() {
    Descriptor caller = accept_own_user(listener_);
    if (!caller) return;
    const std::string line = receive_text(caller, monotonic_us() + second_us);
    std::string_view rest = line;
    if (line == order::keep || line == order::keep_to_end) {
      kept_ = true;
      kept_to_end_ = kept_to_end_ || line == order::keep_to_end;
    } else if (line == order::stop && kept_to_end_) {
      fleet_.tell(order::flush);
    } else if (take_word(rest) == order::stop) {
      stop(line);
    } else if (line != order::hold && line != order::ping && !line.empty()) {
      fleet_.tell(line);
    }
    answer(caller);
    if (line == order::hold) holders_.push_back(std::move(caller));
  }

  void serve_holders() {
    for (auto holder = holders_.begin(); holder != holders_.end();) {
      if (!wait_until(holder->get(), POLLIN, 0)) {
        ++holder;
        continue;
      }
      if (holders_.size() == 1 && !kept_) stop(order::stop);
      receive_text(*holder, 0);
      answer(*holder);
      holder = holders_.erase(holder);
    }
  }

  void stop(std::string_view line) {
    fleet_.stop(line);
    listener_.reset();
  }

  void answer(const Descriptor& caller) {
    const std::string text = fleet_.take_warning() + '\0' + folder_;
    send_message(caller.get(), text.data(), text.size());
  }

  Fleet fleet_;
  std::string folder_;
  Descriptor listener_;
  std::list<Descriptor> holders_;
  bool kept_ = false;
  bool kept_to_end_ = false;
};

}  // namespace

std::vector<AllocationPlan> make_plans(const JobEnvironment& job, const StartOptions& options,
                                       std::int64_t script_start_us) {
  constexpr std::int64_t longest_wait_for_squeue_us = 3 * second_us;
  const auto listed = options.slurm_patience_us == 0
                          ? Error{}
                          : ask_queue({"--jobs=" + job.components.front().raw_id},
                                      std::min(options.slurm_patience_us, longest_wait_for_squeue_us));
  std::vector<AllocationPlan> plans;
  for (const JobComponent& component : job.components) {
    std::error_code ignored;
    const std::string folder = std::filesystem::absolute(
        options.output.empty() ? options.store + "/" + component.id : options.output, ignored);
    const std::string hardware_root =
        options.hardware_root.empty() ? "" : std::filesystem::absolute(options.hardware_root, ignored);
    AllocationPlan plan{component,
                        job.name,
                        job.cluster,
                        folder,
                        hardware_root,
                        make_run_id(unix_time_us()),
                        job.attempt,
                        options.interval_us,
                        job.limit_us,
                        {},
                        read_clock_us(CLOCK_BOOTTIME).value_or(0) - script_start_us};
    for (const QueuedJob& queued : listed ? *listed : std::vector<QueuedJob>()) {
      if (queued.raw_id != component.raw_id) continue;
      plan.limit_us = queued.limit_us;
      // We were started from a step or a login, some time into the job.
      if (queued.elapsed_us > Reading(*plan.age_us + 2 * second_us)) plan.age_us = queued.elapsed_us;
    }
    plan.counters = options.counters ? 1 : 0;
    plan.start_unix_us = unix_time_us() - *plan.age_us;
    if (!options.hosts.empty()) plan.job.node_list = options.hosts;
    // In a step, the variable with their number is the step's.
    if (const Reading hosts = count_hosts(plan.job.node_list)) plan.job.nodes = hosts;
    plans.push_back(std::move(plan));
  }
  return plans;
}

void start_control_process(const JobEnvironment& job, const StartOptions& options, Descriptor listener) {
  const std::int64_t script_start_us = script_start_since_boot_us(job.components.front().raw_id);
  if (const pid_t middle = ::fork(); middle != 0) {
    if (middle > 0) ::waitpid(middle, nullptr, 0);
    return;
  }
  ::prctl(PR_SET_NAME, control_name);
  ::setsid();
  if (::fork() != 0) ::_exit(0);
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  let_go_of_all_but({listener.get()});
  try {
    Control(make_plans(job, options, script_start_us), options.launcher, std::move(listener))
        .run(job.on_a_node);
  } catch (const std::exception&) {
    ::_exit(1);  // An abort would leave a core file.
  }
  ::_exit(0);
}

}  // namespace jobcard
