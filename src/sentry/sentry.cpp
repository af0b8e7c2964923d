#include "sentry/sentry.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "allocation/control.hpp"
#include "collector/orders.hpp"
#include "collector/protocol.hpp"
#include "inquiry/stacks.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "os/child.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/local_socket.hpp"
#include "recording/store.hpp"
#include "scheduler/job_filter.hpp"
#include "sentry/victims.hpp"
#include "sources/launch.hpp"
#include "wrapper/command.hpp"
#include "wrapper/probe_variables.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t shortest_hang_us = 2 * second_us;
constexpr std::int64_t look_period_us = second_us / 2;
constexpr std::int64_t slurm_patience_us = 15 * second_us;
constexpr std::int64_t stacks_patience_us = 120 * second_us;
constexpr std::int64_t command_patience_us = 60 * second_us;
constexpr std::int64_t ending_patience_us = 35 * second_us;

class Watch {
 public:
  Watch(HangOrders orders, const Post& post, std::vector<pid_t> bystanders, Descriptor wrapper)
      : orders_(std::move(orders)),
        post_(post),
        victims_(post, std::move(bystanders)),
        wrapper_(std::move(wrapper)) {
    orders_.command_after_us =
        std::clamp(orders_.command_after_us, shortest_hang_us, orders_.kill_after_us.value_or(INT64_MAX));
  }

  void run() {
    while (orders_.any() && stays_on_duty()) {
      const std::int64_t needed_us =
          orders_.command.empty() ? orders_.kill_after_us.value_or(0) : orders_.command_after_us;
      const std::int64_t stalled_us = measure(needed_us);
      if (stalled_us < needed_us) continue;
      const std::string lead = "no progress for " + std::to_string(stalled_us / second_us) + " s: ";
      if (orders_.command.empty()) {
        end_job(lead);
      } else {
        start_command(lead);
      }
    }
  }

 private:
  /// The first of several ranks may be done while the others hang.
  bool stays_on_duty() {
    if (wait_until(wrapper_ ? wrapper_.get() : -1, POLLIN, monotonic_us() + look_period_us)) {
      wrapper_.reset();
      let_go_of(STDERR_FILENO);  // The launcher waits for its end.
    }
    here_ = ask_standing(post_.collector_socket());
    return wrapper_ || (post_.launcher != 0 && here_ && (::kill(post_.launcher, 0) == 0 || errno == EPERM));
  }

  /// The other nodes' files are read only when they could show `needed_us`.
  std::int64_t measure(std::int64_t needed_us) {
    const std::int64_t now_us = monotonic_us();
    if (now_us - start_us_ < needed_us || now_us < next_reading_us_ ||
        (here_ && here_->stalled_us < needed_us))
      return 0;
    const std::int64_t stalled_us = stalled_everywhere_us(post_, here_, start_unix_us_);
    if (stalled_us < needed_us) next_reading_us_ = now_us + std::max(second_us, (needed_us - stalled_us) / 2);
    return std::min(stalled_us, now_us - start_us_);
  }

  [[nodiscard]] std::string folder() const { return here_ ? here_->folder : post_.job_folder; }

  /// What `jobcard report` and `jobcard stacks` know the job by.
  [[nodiscard]] std::string target() const {
    if (!post_.output.empty()) return folder();
    return post_.job ? post_.job->id() : folder().substr(folder().rfind('/') + 1);
  }

  void start_command(const std::string& lead) {
    warn(lead + "running the command of --on-hang.");
    const std::string command = std::exchange(orders_.command, {});
    const pid_t child = ::fork();
    if (child == 0) {
      sigset_t none;
      sigemptyset(&none);
      ::sigprocmask(SIG_SETMASK, &none, nullptr);
      set_variables(without_probe());
      ::setenv("JOBCARD_JOB", target().c_str(), 1);
      ::dup2(STDERR_FILENO, STDOUT_FILENO);  // The job's own output stays its own.
      ::fcntl(STDIN_FILENO, F_SETFD, 0);
      ::execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
      ::_exit(report_exec_error("/bin/sh", errno));
    }
    if (child < 0) warn("cannot run it: " + describe_errno(errno) + ".");
    // While we live it is ours, and neither counts as progress nor loses the job that it wants to look at.
    if (child > 0) wait_for_exit(child, monotonic_us() + command_patience_us);
  }

  [[nodiscard]] Result<StackListing> take_stacks() const {
    const bool is_all_here = here_ && here_->nodes == 1 &&
                             (!post_.job || post_.has_own_collector() || post_.job->components.size() == 1);
    if (post_.job && !is_all_here) {
      auto all = take_stacks_of_job(post_.job->id(), post_.step, folder(), slurm_patience_us);
      if (all && *all) return std::move(**all);
      if (!here_) return all ? Error{"Slurm does not list the job as running"} : all.error();
    }
    if (!here_) return Error{"the collector does not answer"};
    auto own = take_stacks_here(here_->run_id, post_.has_own_collector() ? "" : post_.step);
    if (own) own->nodes_asked = here_->nodes;
    return own;
  }

  void end_job(const std::string& lead) {
    orders_.kill_after_us.reset();
    // A file system that hangs may be the very cause.
    run_apart(
        [&] {
          const auto listing = take_stacks();
          const std::string run_id = post_.job || !here_ ? make_run_id(unix_time_us()) : here_->run_id;
          const Failure failure = listing ? store_stacks(*listing, folder(), run_id) : listing.error();
          warn(lead + "ending the job, as --kill-on-hang asks. " +
               (failure ? "No stacks: " + failure->message()
                        : "See where it was: jobcard stacks " + std::string(post_.job ? "--stored " : "") +
                              shell_quoted(target())));
        },
        stacks_patience_us);
    if (post_.launcher == 0 && wait_until(wrapper_.get(), POLLIN, 0)) return;  // It has ended by itself.
    send_message(wrapper_.get(), "!", 1);
    if (post_.has_own_collector() || !JobRecording(post_.job->id()).tell(order::hung))
      give_order(post_.collector_socket(), order::hung, 2 * second_us);
    victims_.end();
  }

  HangOrders orders_;
  Post post_;
  Victims victims_;
  Descriptor wrapper_;
  std::optional<Standing> here_;
  std::int64_t start_us_ = monotonic_us();
  std::int64_t start_unix_us_ = unix_time_us();
  std::int64_t next_reading_us_ = 0;
};

[[noreturn]] void become_sentry(const HangOrders& orders, const Post& post, std::vector<pid_t> bystanders,
                                Descriptor wrapper) {
  block_all_signals();
  ::prctl(PR_SET_NAME, sentry_name);
  ::setsid();
  let_go_of_all_but({wrapper.get(), STDERR_FILENO});
  try {
    Watch(orders, post, std::move(bystanders), std::move(wrapper)).run();
  } catch (const std::exception&) {
    ::_exit(1);  // An abort would leave a core file.
  }
  ::_exit(0);
}

}  // namespace

Result<std::int64_t> parse_hang_duration(std::string_view text) {
  const auto refuse = [&](const char* cause) {
    return Error{"--kill-on-hang", "'" + printable(text) + "' " + cause, "Write 90s, 10min, 2h or 0:10:00."};
  };
  if (parse_integer(trim(text))) return refuse("has no unit");
  const auto clock_us = parse_time_request(text);
  Reading duration_us = clock_us ? Reading(*clock_us) : std::nullopt;
  if (const Reading span_s = parse_span_s(text))
    duration_us = std::min<std::int64_t>(*span_s, INT32_MAX) * second_us;
  if (!duration_us) return refuse("is not a duration");
  if (*duration_us < shortest_hang_us) return refuse("is under 2 s, which cannot be told from a pause");
  return *duration_us;
}

Sentry::Sentry(const HangOrders& orders, Post post) {
  post.wrapper = ::getpid();
  const SystemRoot root;
  if (const auto launch = read_launch(root, post.wrapper); launch && launch->ranks > Reading(1)) {
    post.ranks = launch->ranks;
    if (launch->ranks_on_node > Reading(0)) post.launcher = find_launcher(root, post.wrapper, *launch).pid;
  }
  std::vector<pid_t> bystanders = children_of(post.wrapper);
  SocketPair ends = local_socket_pair();
  const pid_t pid = ends.ours ? ::fork() : -1;
  if (pid == 0) become_sentry(orders, post, std::move(bystanders), std::move(ends.theirs));
  if (pid < 0)
    warn(Error{"not watching for a hang", describe_errno(errno), "The job is not affected."}.message());
  if (pid > 0) socket_ = std::move(ends.ours);
}

void Sentry::dismiss() {
  if (socket_ && !receive_text(socket_, 0).empty())
    wait_until(socket_.get(), POLLIN, monotonic_us() + ending_patience_us);
  socket_.reset();
}

}  // namespace jobcard
