#include "collector/for_job.hpp"

#include <sys/prctl.h>

#include <csignal>
#include <filesystem>

#include "collector/node_collector.hpp"
#include "collector/orders.hpp"
#include "collector/relay.hpp"
#include "model/scan.hpp"
#include "model/wait_status.hpp"
#include "os/affinity.hpp"
#include "os/clock.hpp"
#include "os/line_reader.hpp"
#include "os/local_socket.hpp"

namespace jobcard {
namespace {

class ForJob {
 public:
  ForJob(const CollectorPlan& plan, Descriptor listener, bool orders_on_stdin)
      : node_(plan, no_wrappers_, std::move(listener)), input_(orders_on_stdin ? STDIN_FILENO : -1) {
    node_.sampler().inbox().listen_on(listen_locally(inbox_of_job(plan.run.job_id)));
    // A step is given the job's CPUs; a login through ssh is not.
    if (orders_on_stdin) node_.sampler().allow(affinity_of(0));
  }

  void run() {
    node_.sample_now();
    answer_launcher("0");
    while (!node_.stop_order() && !launcher_is_gone_ && !job_is_over()) {
      // After SIGTERM the job cannot end before we do, so we look often whether it has.
      const bool terminated = node_.run().terminated_us.has_value();
      serve_until(monotonic_us() + (terminated ? second_us / 10 : hour_us));
      node_.sample_if_due();
      warn_if_unsaved();
    }
    finish();
  }

 private:
  bool job_is_over() {
    if (node_.sampler().job_is_over()) return true;
    if (!node_.run().terminated_us) return false;
    node_.sample_now();
    return node_.sampler().living_processes() == 0;
  }

  void serve_until(std::int64_t deadline_us) {
    watched_.assign({{input_.descriptor(), POLLIN, 0}, {STDOUT_FILENO, 0, 0}});
    node_.wait(watched_, deadline_us);
    launcher_is_gone_ = watched_[1].revents != 0;
    if (watched_[0].revents == 0) return;
    const bool open = input_.read_more([&](std::string_view line) {
      const std::string_view number = take_until(line, ' ');
      node_.obey(line);
      warn_if_unsaved();
      if (!node_.stop_order()) answer_launcher(number);
    });
    launcher_is_gone_ = launcher_is_gone_ || !open;
  }

  void warn_if_unsaved() {
    if (const Failure failure = warned_ ? std::nullopt : node_.file_failure()) {
      answer_launcher(order::with(warning_word, failure->message()));
      warned_ = true;
    }
  }

  void finish() {
    RunRecord& run = node_.run();
    run.end_us = node_.age_us();
    if (const auto status = parse_number<int>(node_.stop_order().value_or(""))) set_wait_status(run, *status);
    node_.finish();
    node_.close();
    warn_if_unsaved();
  }

  std::vector<TreeRoot> no_wrappers_;
  NodeCollector node_;
  LineReader input_;
  std::vector<pollfd> watched_;
  bool launcher_is_gone_ = false;
  bool warned_ = false;
};

}  // namespace

void answer_launcher(std::string_view text) {
  write_all(STDOUT_FILENO, order::with(answer_word, text) + "\n");
}

void collect_for_job(const CollectorPlan& plan, bool orders_on_stdin) {
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::prctl(PR_SET_NAME, collector_name);
  // The name is taken if this node has a collector for the job already. The plugin's may be just starting.
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (const std::string folder = folder_of_plugin(plan.whole_job_id); !folder.empty()) {
      const std::filesystem::path own = std::filesystem::path(plan.recording_path).parent_path();
      std::error_code ignored;
      if (own == folder || std::filesystem::equivalent(own, folder, ignored))
        relay_to_plugin(plan, orders_on_stdin);
      give_order(socket_of_plugin(plan.whole_job_id), order::stand_aside, 2 * second_us);
    }
    Descriptor listener = listen_locally(socket_of_job(plan.whole_job_id));
    if (!listener) continue;
    ForJob collector(plan, std::move(listener), orders_on_stdin);
    collector.run();
    ::_exit(0);
  }
  ::_exit(0);
}

}  // namespace jobcard
