#include "wrapper/collector_link.hpp"

#include <poll.h>
#include <sys/prctl.h>

#include <cerrno>
#include <csignal>

#include "os/child.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"
#include "segments/message.hpp"
#include "wrapper/command_counters.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t answer_patience_us = storage_patience_us + 2 * second_us;

[[noreturn]] void become_collector(const CollectorPlan& plan, Descriptor wrapper, Descriptor listener) {
  // A session of its own keeps it from the terminal and from a launcher's signals to the group.
  ::setsid();
  ::prctl(PR_SET_NAME, collector_name);
  let_go_of_all_but({wrapper.get(), listener.get()});
  try {
    collect_for_wrappers(plan, std::move(wrapper), std::move(listener));
  } catch (const std::exception&) {
    ::_exit(1);  // The wrapper will say that we are gone; an abort would leave a core file.
  }
}

}  // namespace

void CollectorLink::join_or_start(const CollectorPlan& plan, const std::string& election_name, bool warns) {
  warns_ = warns;
  Descriptor listener;
  // Between the winner's bind and its listen, the name can be neither taken nor reached.
  for (int attempt = 0; !election_name.empty() && attempt < 200; ++attempt) {
    socket_ = connect_locally(election_name);
    if (socket_) return;
    listener = listen_locally(election_name);
    if (listener) break;
    wait_until(-1, 0, monotonic_us() + 5 * millisecond_us);
  }
  start_collector(plan, std::move(listener));
}

void CollectorLink::start_collector(const CollectorPlan& plan, Descriptor listener) {
  SocketPair ends = local_socket_pair();
  const pid_t pid = ends.ours ? ::fork() : -1;
  if (pid == 0) become_collector(plan, std::move(ends.theirs), std::move(listener));
  if (pid < 0) {
    lose(describe_errno(errno));
    return;
  }
  socket_ = std::move(ends.ours);
  child_ = pid;
  path_ = plan.recording_path;
}

void CollectorLink::send(const WrapperState& state, Descriptor enclosed) {
  if (!socket_) return;
  // Room is awaited only for the end, which must arrive. Earlier states are overtaken by later ones.
  if (state.phase != WrapperState::Phase::running)
    wait_until(socket_.get(), POLLOUT, monotonic_us() + second_us);
  send_with_descriptor(socket_.get(), &state, sizeof state, enclosed.get());
}

void CollectorLink::receive() {
  std::array<char, longest_reply_bytes> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ssize_t size = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size < 0 && errno == EAGAIN) return;
  if (size <= 0) {
    if (last_reply_ != Reply::done && last_reply_ != Reply::release) lose("the collector was killed");
    socket_.reset();
    return;
  }
  last_reply_ = static_cast<Reply>(buffer[0]);
  const std::string_view text(&buffer[1], static_cast<std::size_t>(size) - 1);
  if (last_reply_ == Reply::welcome) {
    path_ = text;
    // Not before: those of all ranks would wait in sockets, and Linux limits a user's descriptors in flight.
    send_counters(socket_.get(), std::exchange(counters_, {}));
  } else if (last_reply_ == Reply::card) {
    card_ += text;
  } else if (last_reply_ == Reply::warning) {
    warn(text);
    saved_ = false;
  }
}

void CollectorLink::show_zombie(const WrapperState& state) {
  send(state);
  const std::int64_t deadline_us = monotonic_us() + second_us;
  while (socket_ && last_reply_ != Reply::seen && wait_until(socket_.get(), POLLIN, deadline_us)) receive();
}

void CollectorLink::finish(const WrapperState& state) {
  send(state);
  while (socket_) {
    const std::int64_t patience_us = answer_patience_us + (last_reply_ == Reply::hold ? rank_patience_us : 0);
    if (wait_until(socket_.get(), POLLIN, monotonic_us() + patience_us)) {
      receive();
      continue;
    }
    if (child_ != 0) ::kill(child_, SIGKILL);
    lose("the collector does not answer");
    socket_.reset();
  }
  // A collector that is done is about to exit, unless a file system holds it.
  const std::int64_t deadline_us = monotonic_us() + second_us / 4;
  if (child_ != 0 && last_reply_ != Reply::release) wait_for_exit(child_, deadline_us);
}

void CollectorLink::lose(const std::string& cause) {
  lost_ = true;
  if (warns_ && saved_) warn(Error{"recording has stopped", cause, "The job is not affected."}.message());
}

std::optional<std::string> CollectorLink::remains() const {
  return lost_ && warns_ && saved_ && !path_.empty() ? std::optional(path_) : std::nullopt;
}

}  // namespace jobcard
