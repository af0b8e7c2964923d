#include "wrapper/witness.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "collector/protocol.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"
#include "sources/system_root.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t grace_us = 50 * millisecond_us;
constexpr int no_signal = 0;

struct Question {
  int number;
  int signal;  ///< `no_signal` asks for a wake-up, and gets no answer.
  pid_t sender;
  bool answer;
};

bool take_signal_from(int signal, pid_t sender) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  siginfo_t info{};
  const timespec grace = to_timespec(grace_us);
  return ::sigtimedwait(&only, &info, &grace) == signal && info.si_pid == sender;
}

[[noreturn]] void bear_witness(const Descriptor& socket, pid_t wrapper, pid_t command) {
  ::prctl(PR_SET_NAME, witness_name);
  let_go_of_all_but({socket.get()});
  bool wrapper_is_stopping = false;
  for (;;) {
    if (!wait_until(socket.get(), POLLIN,
                    monotonic_us() + (wrapper_is_stopping ? second_us / 10 : hour_us))) {
      // Someone may continue or kill the command alone, which would leave the wrapper stopped for good.
      if (wrapper_is_stopping && is_stopped(wrapper) && !is_stopped(command)) {
        ::kill(wrapper, SIGCONT);
        wrapper_is_stopping = false;
      }
      continue;
    }
    Question question{};
    if (::recv(socket.get(), &question, sizeof question, 0) != sizeof question) ::_exit(0);
    wrapper_is_stopping = question.signal == no_signal;
    if (wrapper_is_stopping) continue;
    question.answer = take_signal_from(question.signal, question.sender);
    send_message(socket.get(), &question, sizeof question);
  }
}

}  // namespace

bool is_stopped(pid_t pid) {
  const auto stat = parse_stat(read_once(SystemRoot(), process_path(pid, "stat")).value_or(""));
  return stat && stat->state == 'T';
}

Witness::Witness(pid_t command) {
  SocketPair ends = local_socket_pair();
  const pid_t wrapper = ::getpid();
  const pid_t child = ends.ours ? ::fork() : -1;
  if (child == 0) bear_witness(ends.theirs, wrapper, command);
  if (child < 0) return;
  pid_ = child;
  socket_ = std::move(ends.ours);
}

Witness::~Witness() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool Witness::also_got(int signal, pid_t sender) {
  Question question{++questions_, signal, sender, false};
  if (!send_message(socket_.get(), &question, sizeof question)) return false;
  const std::int64_t deadline_us = monotonic_us() + second_us;
  while (wait_until(socket_.get(), POLLIN, deadline_us) &&
         ::recv(socket_.get(), &question, sizeof question, 0) == sizeof question) {
    if (question.number == questions_) return question.answer;
  }
  return false;
}

bool Witness::wake_me_with_command() {
  const Question question{++questions_, no_signal, 0, false};
  return send_message(socket_.get(), &question, sizeof question);
}

}  // namespace jobcard
