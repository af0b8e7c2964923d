#include "collector/wrappers.hpp"

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "model/wait_status.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"

namespace jobcard {
namespace {

using Phase = WrapperState::Phase;

bool is_running(const TreeRoot& root) { return root.alive && root.state.phase != Phase::reaped; }

}  // namespace

bool Wrappers::join(Descriptor socket, Descriptor& inbox) {
  TreeRoot root;
  if (!socket || !wait_until(socket.get(), POLLIN, monotonic_us() + second_us)) return false;
  if (receive_with_descriptor(socket, &root.state, sizeof root.state, inbox) != sizeof root.state)
    return false;
  roots_.push_back(root);
  links_.push_back({std::move(socket)});
  ranks_.insert(root.state.rank);
  tell(links_.size() - 1, Reply::welcome, welcome_);
  return true;
}

bool Wrappers::receive(std::size_t index, Descriptor& gpu_reader, JobCounters& counters) {
  for (WrapperState state;;) {
    Descriptor enclosed;
    const ssize_t size = receive_with_descriptor(links_[index].socket, &state, sizeof state, enclosed);
    if (size < 0 && errno == EAGAIN) return false;
    if (CounterMessage message; size == sizeof message) {
      std::memcpy(static_cast<void*>(&message), &state, sizeof message);
      counters.adopt(index, message, std::move(enclosed));
      continue;
    }
    if (enclosed) gpu_reader = std::move(enclosed);
    if (size != sizeof state) {
      disconnect(index);
      return false;
    }
    roots_[index].state = state;
    if (state.phase == Phase::exited) return true;
  }
}

void Wrappers::confirm_zombie(std::size_t index) const { tell(index, Reply::seen); }

void Wrappers::disconnect(std::size_t index) {
  links_[index].socket.reset();
  roots_[index].alive = false;
}

bool Wrappers::any_running() const { return std::ranges::any_of(roots_, is_running); }

bool Wrappers::all_ended(std::int64_t now_us) const {
  return !any_running() && (all_joined() || now_us >= join_deadline_us_);
}

std::int64_t Wrappers::release_those_who_may_leave(std::int64_t now_us) {
  const bool awaiting_ranks = !all_joined() && now_us < join_deadline_us_;
  const bool others_running = any_running();
  std::int64_t next_us = awaiting_ranks ? join_deadline_us_ : INT64_MAX;
  for (std::size_t index = 0; index < roots_.size() && !all_ended(now_us); ++index) {
    const WrapperState& state = roots_[index].state;
    if (!roots_[index].alive || state.phase != Phase::reaped) continue;
    // Rank 0 stays to print the card. If the rest take long, the last of them prints it instead.
    // A failure leaves at once, since the launcher is waiting to act on it.
    const std::int64_t leaves_us = state.end_monotonic_us + rank_patience_us;
    const bool stays = state.wait_status == 0 && (awaiting_ranks || (state.rank == 0 && now_us < leaves_us));
    if (stays || !others_running) {
      if (!std::exchange(links_[index].told_to_hold, true)) tell(index, Reply::hold);
      if (now_us < leaves_us) next_us = std::min(next_us, leaves_us);
    } else {
      tell(index, Reply::release);
      disconnect(index);
    }
  }
  return next_us;
}

void Wrappers::tell(std::size_t index, Reply reply, std::string_view text) const {
  const std::int64_t deadline_us = monotonic_us() + second_us;
  do {
    const std::string_view piece = text.substr(0, longest_reply_bytes - 1);
    const std::string message = static_cast<char>(reply) + std::string(piece);
    while (!send_message(socket(index), message.data(), message.size())) {
      if (errno != EAGAIN || !wait_until(socket(index), POLLOUT, deadline_us)) return;
    }
    text.remove_prefix(piece.size());
  } while (!text.empty());
}

void Wrappers::tell_first(Reply reply, std::string_view text) {
  std::optional<std::size_t> first;
  for (std::size_t index = 0; index < roots_.size(); ++index) {
    if (roots_[index].alive && (!first || roots_[index].state.rank < roots_[*first].state.rank))
      first = index;
  }
  if (first) tell(*first, reply, text);
}

void Wrappers::tell_all(Reply reply) {
  for (std::size_t index = 0; index < roots_.size(); ++index) {
    if (roots_[index].alive) tell(index, reply);
  }
}

void Wrappers::describe_ending(RunRecord& run, std::int64_t start_monotonic_us) const {
  const WrapperState* first_failure = nullptr;
  std::int64_t end_us = start_monotonic_us;
  std::int64_t lost = 0;
  for (const TreeRoot& root : roots_) {
    const WrapperState& state = root.state;
    if (state.phase != Phase::reaped) {
      ++lost;
      continue;
    }
    end_us = std::max(end_us, state.end_monotonic_us);
    if (state.wait_status != 0 &&
        (first_failure == nullptr || state.end_monotonic_us < first_failure->end_monotonic_us)) {
      first_failure = &state;
    }
  }
  run.wrappers_lost = lost;
  run.end_us = (lost > 0 ? monotonic_us() : end_us) - start_monotonic_us;
  const int status = first_failure != nullptr ? first_failure->wait_status : 0;
  if (status != 0 || lost == 0) set_wait_status(run, status);
}

}  // namespace jobcard
