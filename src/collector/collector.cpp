#include "collector/collector.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <csignal>
#include <utility>

#include "collector/job_sampler.hpp"
#include "collector/pace.hpp"
#include "collector/wrappers.hpp"
#include "os/affinity.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"
#include "recording/background_file.hpp"
#include "recording/recorder.hpp"

namespace jobcard {
namespace {

Roots make_roots(const CollectorPlan& plan) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  // Each kept file pins a page of kernel memory, which is charged to the job.
  constexpr rlim_t most_kept = 4096;
  const std::int64_t left_free = 64 + plan.ranks_on_node;
  Roots roots{SystemRoot(), SystemRoot(plan.hardware_root)};
  roots.system.keep_descriptors_below =
      static_cast<int>(static_cast<std::int64_t>(std::min(files.rlim_cur, most_kept)) - left_free);
  // Once there is a second thread, each growth of the descriptor table waits for an RCU grace period.
  const Descriptor highest(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, roots.system.keep_descriptors_below));
  return roots;
}

Descriptor watch_for_termination() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  return Descriptor(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

class Collector {
 public:
  Collector(CollectorPlan plan, Descriptor listener)
      : plan_(std::move(plan)),
        roots_(make_roots(plan_)),
        listener_(std::move(listener)),
        flush_listener_(listen_locally(flush_socket_name(plan_.run.id))),
        termination_(watch_for_termination()),
        wrappers_(plan_.ranks_on_node, monotonic_us() + rank_patience_us, plan_.recording_path),
        file_(plan_.recording_path),
        sampler_(roots_, plan_.run, gaps_, read_clock_us(CLOCK_BOOTTIME).value_or(0) - age_us(),
                 plan_.launcher),
        recorder_(described_run(), gaps_, nodes(),
                  [this](std::string_view bytes, bool durable) { file_.append(bytes, durable); }) {}

  void run(Descriptor first_wrapper) {
    admit(std::move(first_wrapper));
    for (;;) {
      const std::int64_t release_due_us = wrappers_.release_those_who_may_leave(monotonic_us());
      if (wrappers_.all_ended(monotonic_us())) break;
      serve_until(std::min(release_due_us, plan_.start_monotonic_us + pace_.due_us()));
      if (age_us() >= pace_.due_us() && !wrappers_.all_ended(monotonic_us())) take_sample();
    }
    finish();
  }

 private:
  [[nodiscard]] std::int64_t age_us() const { return monotonic_us() - plan_.start_monotonic_us; }
  [[nodiscard]] std::int64_t nodes() const {
    return (plan_.run.ranks_launched.value_or(1) + plan_.ranks_on_node - 1) / plan_.ranks_on_node;
  }

  const RunRecord& described_run() {
    if (flush_listener_) plan_.run.socket_scope = local_socket_scope();
    return plan_.run;
  }

  void admit(Descriptor socket) {
    if (!wrappers_.join(std::move(socket))) return;
    const CpuSet cpus = affinity_of(wrappers_.roots().back().state.wrapper);
    sampler_.allow(cpus);
    if (plan_.launcher == 0) return;
    plan_.run.ranks_wrapped = std::ssize(wrappers_.ranks());
    // We inherited one rank's CPUs, and should not weigh on that rank alone.
    set_own_affinity(CpuSet::parse(plan_.run.cpus_available));
    // Frees the name for the launch's next command.
    if (wrappers_.all_joined()) listener_.reset();
  }

  void serve_until(std::int64_t deadline_us) {
    const std::size_t count = wrappers_.roots().size();
    watched_.clear();
    for (std::size_t index = 0; index < count; ++index)
      watched_.push_back({wrappers_.socket(index), POLLIN, 0});
    for (const Descriptor* other : {&listener_, &flush_listener_, &termination_})
      watched_.push_back({other->get(), POLLIN, 0});
    const timespec timeout = to_timespec(deadline_us - monotonic_us());
    if (::ppoll(watched_.data(), watched_.size(), &timeout, nullptr) <= 0) return;

    for (std::size_t index = 0; index < count; ++index) {
      if (watched_[index].revents == 0 || !wrappers_.receive(index)) continue;
      const WrapperState& state = wrappers_.roots()[index].state;
      sampler_.sample_zombie(state.end_monotonic_us - plan_.start_monotonic_us, state.command);
      wrappers_.confirm_zombie(index);
    }
    if (watched_[count].revents != 0) admit(accept_own_user(listener_));
    if (watched_[count + 1].revents != 0) {
      if (const Descriptor reader = accept_own_user(flush_listener_)) flush_now();
    }
    // A scheduler follows SIGTERM with SIGKILL. We save what there is, and stay as long as the job does.
    if (signalfd_siginfo signal{};
        watched_[count + 2].revents != 0 && ::read(termination_.get(), &signal, sizeof signal) > 0) {
      flush_now();
    }
  }

  const Sample& take_sample() {
    const std::int64_t cpu_before_us = own_cpu_time_us();
    const Sample& sample = sampler_.sample(age_us(), wrappers_.roots(), false);
    recorder_.add(sample);
    pace_.plan_after(sample, own_cpu_time_us() - cpu_before_us, age_us());
    warn_if_unsaved();
    return sample;
  }

  void flush_now() {
    recorder_.flush(take_sample(), true);
    file_.drain(second_us);
  }

  void warn_if_unsaved() {
    if (const Failure failure = warned_ ? std::nullopt : file_.failure()) {
      wrappers_.tell_first(Reply::warning, failure->message());
      warned_ = true;
    }
  }

  void finish() {
    listener_.reset();
    RunRecord& run = plan_.run;
    wrappers_.describe_ending(run, plan_.start_monotonic_us);
    const Sample& sample = sampler_.sample(run.end_us.value_or(0), wrappers_.roots(), true);
    run.processes_left = sampler_.living_processes();
    const std::string card = recorder_.finish(sample);
    if (nodes() == 1 || wrappers_.ranks().contains(0)) wrappers_.tell_first(Reply::card, card);
    file_.close(storage_patience_us);
    warn_if_unsaved();
    wrappers_.tell_all(Reply::done);
  }

  CollectorPlan plan_;
  Roots roots_;
  std::vector<GapRecord> gaps_;
  Descriptor listener_;
  Descriptor flush_listener_;
  Descriptor termination_;
  Wrappers wrappers_;
  BackgroundFile file_;
  JobSampler sampler_;
  Recorder recorder_;
  std::vector<pollfd> watched_;
  Pace pace_{plan_.run.interval_us.value_or(second_us)};
  bool warned_ = false;
};

}  // namespace

void run_collector(CollectorPlan plan, Descriptor first_wrapper, Descriptor listener) {
  Collector collector(std::move(plan), std::move(listener));
  collector.run(std::move(first_wrapper));
  ::_exit(0);  // The job is waiting for us, and the kernel tidies up faster than destructors do.
}

}  // namespace jobcard
