#pragma once

#include <poll.h>

#include <list>
#include <vector>

#include "sources/mapped_segment.hpp"
#include "sources/system_root.hpp"

namespace jobcard {

/// A segment, and what is known of its process's life.
struct HandedSegment {
  MappedSegment segment;
  pid_t pid;
  Descriptor ending;  ///< A pidfd, to time a death between looks. Linux has them since 5.3.
  SegmentMoment last_alive{};
  bool is_gone = false;
};

/// Takes in the segments that the job's processes hand over.
class SegmentInbox {
 public:
  explicit SegmentInbox(const SystemRoot& root) : root_(root) {}

  void listen_on(Descriptor listener);
  void stop_listening() { listeners_.clear(); }

  /// Appends what it waits for. `serve` wants the same entries back, with their outcome.
  void watch(std::vector<pollfd>& watched) const;
  void serve(std::span<const pollfd> watched);
  /// Takes whatever has come, without waiting.
  void empty();

  /// In the order of their coming. The caller removes those that it is done with.
  std::list<HandedSegment>& segments() { return segments_; }

 private:
  /// False if its message has yet to come.
  bool receive(const Descriptor& caller);

  const SystemRoot& root_;
  std::vector<Descriptor> listeners_;
  std::vector<Descriptor> callers_;
  std::list<HandedSegment> segments_;
};

}  // namespace jobcard
