#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "collector/job_counters.hpp"
#include "collector/process_tree.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

/// The collector's side of its wrappers: who is still running, who may leave, and who prints the card.
class Wrappers {
 public:
  /// `expected` ranks on this node are waited for until `join_deadline_us`.
  Wrappers(std::int64_t expected, std::int64_t join_deadline_us, std::string welcome)
      : expected_(expected), join_deadline_us_(join_deadline_us), welcome_(std::move(welcome)) {}

  /// Waits briefly for the first message; false if none came. `inbox` gets the socket in it.
  bool join(Descriptor socket, Descriptor& inbox);

  /// Takes in what wrapper number `index` has sent. True if its command has just become a zombie,
  /// which it keeps until `confirm_zombie`.
  bool receive(std::size_t index, Descriptor& gpu_reader, JobCounters& counters);
  void confirm_zombie(std::size_t index) const;

  /// Lets ranks go that need not wait. Returns when it wants to be called again.
  std::int64_t release_those_who_may_leave(std::int64_t now_us);

  [[nodiscard]] bool all_joined() const { return std::ssize(ranks_) >= expected_; }
  [[nodiscard]] bool all_ended(std::int64_t now_us) const;

  /// Sends to the connected wrapper of the lowest rank.
  void tell_first(Reply reply, std::string_view text);
  void tell_all(Reply reply);

  /// How the run ended: as the first command that failed did.
  void describe_ending(RunRecord& run, std::int64_t start_monotonic_us) const;

  [[nodiscard]] const std::vector<TreeRoot>& roots() const { return roots_; }
  [[nodiscard]] int socket(std::size_t index) const { return links_[index].socket.get(); }
  [[nodiscard]] const std::set<std::int64_t>& ranks() const { return ranks_; }

 private:
  struct Link {
    Descriptor socket;
    bool told_to_hold = false;
  };

  [[nodiscard]] bool any_running() const;
  void tell(std::size_t index, Reply reply, std::string_view text = {}) const;
  void disconnect(std::size_t index);

  std::int64_t expected_;
  std::int64_t join_deadline_us_;
  std::string welcome_;
  std::vector<TreeRoot> roots_;
  std::vector<Link> links_;
  std::set<std::int64_t> ranks_;
};

}  // namespace jobcard
