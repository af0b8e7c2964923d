#include "site/plugin/node_recorder.hpp"

#include <sys/prctl.h>

#include <csignal>
#include <list>

#include "collector/node_collector.hpp"
#include "collector/orders.hpp"
#include "collector/protocol.hpp"
#include "model/scan.hpp"
#include "model/wait_status.hpp"
#include "os/affinity.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"
#include "recording/store.hpp"

namespace jobcard {
namespace {

class NodeRecorder {
 public:
  NodeRecorder(AllocationPlan plan, Reading node_index, Seat seat, RecorderSockets sockets)
      : plan_(std::move(plan)), node_index_(node_index), seat_(seat), sockets_(std::move(sockets)) {}

  void run() {
    open_file();
    if (sockets_.first_caller) serve(std::move(sockets_.first_caller), sockets_.first_line);
    if (steps_.empty() && seat_ == Seat::extern_step) save_state();
    while (!over_ && !node_->sampler().job_is_over()) {
      serve_all();
      node_->sample_if_due();
      note_steps();
      take_sockets();
    }
    close_file();
    for (const Step& step : steps_) answer(step.attendant);
  }

 private:
  struct Step {
    Descriptor attendant;
    std::string name{};
    std::int64_t start_us = 0;
  };

  void open_file() {
    die_of_sigterm(false);  // Threads and children inherit this.
    CollectorPlan own = plan_for_node(plan_, node_index_);
    own.seat = seat_;
    own.run.processes_left = sign_of_rest();
    node_.emplace(std::move(own), no_wrappers_, Descriptor());
    // Where Slurm does not confine us to the job's CPUs, those of its tasks will show which they are.
    if (const CpuSet cpus = affinity_of(0); Reading(cpus.count()) <= node_->run().requested_cpus)
      node_->sampler().allow(cpus);
    has_inbox_ = false;
    take_sockets();
  }

  void close_file() {
    node_->run().end_us = node_->age_us();
    node_->run().processes_left.reset();
    node_->finish_without_sync();
    node_->close();
  }

  /// A file has one interval.
  void change_interval(Reading interval_us) {
    if (interval_us <= Reading(0) || interval_us == plan_.interval_us) return;
    close_file();
    plan_.interval_us = interval_us;
    plan_.age_us = node_->age_us();
    plan_.run_id = make_run_id(unix_time_us());
    open_file();
    save_state();
  }

  void take_sockets() {
    if (monotonic_us() < lent_until_us_) return;
    if (!sockets_.job) sockets_.job = listen_locally(socket_of_job(plan_.job.raw_id));
    if (!sockets_.job || has_inbox_) return;
    Descriptor inbox = listen_locally(inbox_of_job(plan_.job.id));
    has_inbox_ = static_cast<bool>(inbox);
    node_->sampler().inbox().listen_on(std::move(inbox));
  }

  void lend_sockets() {
    sockets_.job.reset();
    node_->sampler().inbox().stop_listening();
    has_inbox_ = false;
    lent_until_us_ = monotonic_us() + 5 * second_us;
  }

  /// Slurm ends the extern step without warning, so the file always says whether it lacks anything.
  [[nodiscard]] Reading sign_of_rest() const {
    return seat_ == Seat::extern_step && steps_.empty() ? Reading(0) : std::nullopt;
  }

  void save_state() {
    die_of_sigterm(false);
    node_->run().processes_left = sign_of_rest();
    node_->flush_without_sync();
    die_of_sigterm(sign_of_rest().has_value());
  }

  /// Each saving writes all steps so far. So once there are many, a rest must wait ever longer to be noted.
  void note_steps() {
    constexpr std::int64_t prompt_rests = 64;
    const Reading sign = sign_of_rest();
    if (sign == node_->run().processes_left || (sign && monotonic_us() < rest_due_us_)) return;
    save_state();
    if (sign && ++rests_ > prompt_rests)
      rest_due_us_ = monotonic_us() + (rests_ - prompt_rests) * second_us / 4;
  }

  void serve_all() {
    watched_.assign(
        {{sockets_.owner, POLLIN, 0}, {sockets_.plugin.get(), POLLIN, 0}, {sockets_.job.get(), POLLIN, 0}});
    for (const Step& step : steps_) watched_.push_back({step.attendant.get(), POLLIN, 0});
    node_->wait(watched_, monotonic_us() + hour_us);
    over_ = watched_[0].revents != 0;
    auto event = watched_.begin() + 3;
    for (auto step = steps_.begin(); step != steps_.end(); ++event) {
      const auto current = step++;
      if (event->revents != 0) end_step(current);
    }
    if (watched_[1].revents != 0) accept_from(sockets_.plugin);
    if (watched_[2].revents != 0) accept_from(sockets_.job);
  }

  void accept_from(const Descriptor& listener) {
    Descriptor caller = accept_own_user(listener);
    if (!caller) return;
    const std::string line = receive_text(caller, monotonic_us() + second_us);
    serve(std::move(caller), line);
  }

  void serve(Descriptor caller, const std::string& line) {
    std::string_view rest = line;
    const std::string_view verb = take_word(rest);
    if (verb == order::begin_step) {
      answer(caller);  // The tasks wait for this, and need not wait for a file system.
      steps_.push_back({std::move(caller), std::string(take_word(rest)), node_->age_us()});
      note_steps();
      node_->obey(order::look);
    } else if (verb == order::follow) {
      change_interval(take_integer(rest));
      node_->obey(order::flush);
      answer(caller);
      followers_.push_back(std::move(caller));
    } else if (verb == order::stop) {
      stop(take_integer(rest));
      // The answer to the job's end waits for the file's.
      if (!over_) answer(caller);
      if (over_) steps_.push_back({std::move(caller)});
    } else {
      if (verb == order::stand_aside) lend_sockets();
      if (verb == order::interval && followers_.empty()) change_interval(take_integer(rest));
      node_->answer(caller, line);
    }
  }

  void end_step(std::list<Step>::iterator step) {
    const std::string line = receive_text(step->attendant, 0);
    std::string_view rest = line;
    note_end_of(*step);
    if (take_word(rest) == order::stop) return stop(take_integer(rest));
    const Step ended = std::move(*step);
    steps_.erase(step);
    note_steps();
    answer(ended.attendant);
  }

  void note_end_of(const Step& step) {
    const std::int64_t end_us = node_->age_us();
    node_->sample_now();
    node_->sampler().parts().end_step(step.name, step.start_us, end_us);
  }

  /// Without the job's status, it is only the script that has finished with us.
  void stop(Reading wait_status) {
    RunRecord& run = node_->run();
    over_ = over_ || wait_status;
    if (wait_status) {
      set_wait_status(run, static_cast<int>(*wait_status));
      // Slurm may send its SIGTERM to the tasks alone.
      if (run.signal == SIGTERM && !run.terminated_us) run.terminated_us = node_->age_us();
      return;
    }
    node_->obey(order::mark);
    node_->obey(order::flush);
    followers_.clear();
  }

  void answer(const Descriptor& caller) const {
    const Failure failure = node_->file_failure();
    const std::string text = plan_.folder + '\0' + (failure ? failure->message() : "");
    send_message(caller.get(), text.data(), text.size());
  }

  AllocationPlan plan_;
  Reading node_index_;
  Seat seat_;
  RecorderSockets sockets_;
  std::vector<TreeRoot> no_wrappers_;
  std::optional<NodeCollector> node_;
  std::list<Step> steps_;
  std::vector<Descriptor> followers_;
  std::vector<pollfd> watched_;
  std::int64_t lent_until_us_ = 0;
  std::int64_t rests_ = 0;
  std::int64_t rest_due_us_ = 0;
  bool has_inbox_ = false;
  bool over_ = false;
};

}  // namespace

void die_of_sigterm(bool at_once) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGTERM);
  ::pthread_sigmask(at_once ? SIG_UNBLOCK : SIG_BLOCK, &only, nullptr);
}

void record_node(const AllocationPlan& plan, Reading node_index, Seat seat, RecorderSockets sockets) {
  ::prctl(PR_SET_NAME, collector_name);
  NodeRecorder recorder(plan, node_index, seat, std::move(sockets));
  recorder.run();
  ::_exit(0);
}

}  // namespace jobcard
