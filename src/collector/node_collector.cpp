#include "collector/node_collector.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <csignal>
#include <utility>

#include "collector/orders.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"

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

}  // namespace

NodeCollector::NodeCollector(CollectorPlan plan, const std::vector<TreeRoot>& roots, Descriptor listener)
    : plan_(std::move(plan)),
      system_(make_roots(plan_)),
      roots_(roots),
      listeners_{listen_locally(socket_of_run(plan_.run.id, plan_.run.node)), std::move(listener)},
      termination_(watch_for_termination()),
      file_(plan_.recording_path),
      sampler_(system_, plan_, gaps_),
      recorder_(described_run(), gaps_, plan_.run.nodes.value_or(1),
                [this](std::string_view bytes, bool durable) { file_.append(bytes, durable && syncs_); }),
      pace_(plan_.run.interval_us.value_or(second_us)) {
  pace_.restart(plan_.run.joined_us.value_or(0));
}

std::int64_t NodeCollector::age_us() const { return monotonic_us() - plan_.start_monotonic_us; }

const RunRecord& NodeCollector::described_run() {
  if (listeners_[0]) plan_.run.socket_scope = local_socket_scope();
  return plan_.run;
}

void NodeCollector::wait(std::vector<pollfd>& watched, std::int64_t deadline_us) {
  const std::size_t theirs = watched.size();
  for (const Descriptor& listener : listeners_) watched.push_back({listener.get(), POLLIN, 0});
  const std::size_t inbox_at = watched.size();
  sampler_.inbox().watch(watched);
  watched.push_back({termination_.get(), POLLIN, 0});
  const timespec timeout =
      to_timespec(std::min(deadline_us, plan_.start_monotonic_us + pace_.due_us()) - monotonic_us());
  ::ppoll(watched.data(), watched.size(), &timeout, nullptr);
  sampler_.inbox().serve(std::span(watched).subspan(inbox_at));
  for (std::size_t index = 0; index < listeners_.size(); ++index) {
    const Descriptor caller =
        watched[theirs + index].revents != 0 ? accept_own_user(listeners_.at(index)) : Descriptor();
    if (!caller) continue;
    answer(caller, receive_text(caller, monotonic_us() + second_us));
  }
  // A scheduler follows SIGTERM with SIGKILL. We save what there is, and stay as long as the job does.
  if (signalfd_siginfo signal{};
      watched.back().revents != 0 && ::read(termination_.get(), &signal, sizeof signal) > 0) {
    if (!plan_.whole_job_id.empty() && plan_.seat != Seat::extern_step) plan_.run.terminated_us = age_us();
    flush();
  }
  watched.resize(theirs);
}

void NodeCollector::answer(const Descriptor& caller, const std::string& line) {
  const std::string folder = plan_.recording_path.substr(0, plan_.recording_path.rfind('/'));
  if (line == question::standing) {
    const RunRecord& run = plan_.run;
    answer_standing(caller, {sampler_.stalls().stalled_us(), run.nodes.value_or(1),
                             run.ranks_wrapped.value_or(0), run.id, folder});
  } else if (line == question::census) {
    take_sample();
    answer_census(caller, sampler_.census());
  } else {
    obey(line);
    send_message(caller.get(), folder.data(), folder.size());
  }
}

void NodeCollector::obey(std::string_view line) {
  const std::string_view verb = take_until(line, ' ');
  const std::string name(line);
  Parts& parts = sampler_.parts();
  if (verb == order::stop) stop_order_ = name;
  if (verb == order::exited) note_exited_rank(line);
  if (verb == order::mark) parts.end(PartKind::mark, "");
  if (verb == order::mark && !name.empty()) parts.begin(PartKind::mark, name);
  if (verb == order::begin) parts.begin(PartKind::command, name);
  if (verb == order::end) parts.end(PartKind::command, name);
  if (verb == order::failed) plan_.run.command_failed = 1;
  if (verb == order::hung) plan_.run.hang_kill_unix_us = plan_.run.start_unix_us.value_or(0) + age_us();
  if (verb == order::end || verb == order::flush || verb == order::hung) flush();
  if (verb == order::mark || verb == order::begin) take_sample();
  if (verb == order::mark || verb == order::begin || verb == order::look) pace_.restart(age_us());
}

void NodeCollector::note_exited_rank(std::string_view arguments) {
  const pid_t pid = parse_number<pid_t>(take_word(arguments)).value_or(0);
  if (sampler_.tree().find(pid) == nullptr) take_sample();
  sampler_.sample_zombie(age_us(), pid);
  const TrackedProcess* const process = sampler_.tree().find(pid);
  if (process == nullptr) return;
  const std::string step = process->record.step;
  if (++exited_ranks_by_step_[step] < take_integer(arguments)) return;
  exited_ranks_by_step_.erase(step);
  sampler_.parts().end(PartKind::step, step);
  flush();
}

void NodeCollector::sample_if_due() {
  if (age_us() >= pace_.due_us()) take_sample();
}

const Sample& NodeCollector::take_sample() {
  const std::int64_t cpu_before_us = own_cpu_time_us();
  const Sample& sample = sampler_.sample(age_us(), roots_, false);
  recorder_.add(sample);
  // Routine summaries grow rare as a job ages, and SIGKILL gives no warning.
  if (sampler_.stalls().take_wish_to_save()) recorder_.flush(sample);
  pace_.plan_after(sample, own_cpu_time_us() - cpu_before_us, age_us());
  return sample;
}

void NodeCollector::flush() {
  recorder_.flush(take_sample());
  file_.drain(second_us);
}

void NodeCollector::flush_without_sync() {
  syncs_ = false;
  flush();
  syncs_ = true;
}

void NodeCollector::finish_without_sync() {
  syncs_ = false;
  finish();
}

std::string NodeCollector::finish() {
  sampler_.parts().end(PartKind::mark, "");
  const Sample& sample = sampler_.sample(plan_.run.end_us.value_or(age_us()), roots_, true);
  if (plan_.whole_job_id.empty()) plan_.run.processes_left = sampler_.living_processes();
  return recorder_.finish(sample);
}

}  // namespace jobcard
