#include "collector/segment_inbox.hpp"

#include <unistd.h>

#include <cerrno>

#include "os/local_socket.hpp"
#include "segments/message.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_segments = 30'000;  // Half of the mappings that Linux allows by default.
constexpr std::size_t most_silent_callers = 32;
constexpr int most_callers_at_once = 4096;

}  // namespace

void SegmentInbox::listen_on(Descriptor listener) {
  if (listener) listeners_.push_back(std::move(listener));
}

void SegmentInbox::watch(std::vector<pollfd>& watched) const {
  for (const HandedSegment& handed : segments_) {
    if (handed.ending) watched.push_back({handed.ending.get(), POLLIN, 0});
  }
  for (const Descriptor& socket : listeners_) watched.push_back({socket.get(), POLLIN, 0});
  for (const Descriptor& socket : callers_) watched.push_back({socket.get(), POLLIN, 0});
}

void SegmentInbox::serve(std::span<const pollfd> watched) {
  auto outcome = watched.begin();
  for (HandedSegment& handed : segments_) {
    if (!handed.ending || outcome++->revents == 0) continue;
    handed.ending.reset();
    handed.last_alive = {};
    handed.is_gone = true;
  }
  const auto has_news = [](const pollfd& socket) { return socket.revents != 0; };
  if (std::any_of(outcome, outcome + std::ssize(listeners_) + std::ssize(callers_), has_news)) empty();
}

void SegmentInbox::empty() {
  std::erase_if(callers_, [&](const Descriptor& caller) { return receive(caller); });
  for (const Descriptor& listener : listeners_) {
    for (int count = 0; count < most_callers_at_once; ++count) {
      Descriptor caller = accept_own_user(listener);
      if (!caller) break;
      if (receive(caller)) continue;
      if (callers_.size() == most_silent_callers) callers_.erase(callers_.begin());
      callers_.push_back(std::move(caller));
    }
  }
}

bool SegmentInbox::receive(const Descriptor& caller) {
  char nothing = 0;
  Descriptor memory;
  if (receive_with_descriptor(caller, &nothing, 1, memory) < 0) return errno != EAGAIN;
  auto segment = segments_.size() < most_segments ? MappedSegment::map(memory) : std::nullopt;
  const pid_t pid = own_users_peer(caller.get());
  if (!segment || pid <= 0) return true;
  constexpr long pidfd_open_call = 434;  // On every processor. The headers of RHEL 8 lack it.
  Descriptor ending(
      segment->kind() == SegmentKind::threads ? -1 : static_cast<int>(::syscall(pidfd_open_call, pid, 0)));
  if (ending.get() >= root_.keep_descriptors_below) ending.reset();
  segments_.push_back({std::move(*segment), pid, std::move(ending)});
  return true;
}

}  // namespace jobcard
