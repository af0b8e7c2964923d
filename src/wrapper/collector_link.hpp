#pragma once

#include <optional>
#include <string>

#include "collector/for_wrappers.hpp"
#include "collector/protocol.hpp"
#include "sources/counters/task_counters.hpp"

namespace jobcard {

/// A wrapper's side of its collector. Every wait has a deadline, and if the collector is lost the
/// wrapper says so once and carries on.
class CollectorLink {
 public:
  explicit CollectorLink(TaskCounters counters) : counters_(std::move(counters)) {}

  /// Joins the collector that listens on `election_name`, or starts it. An empty name means one of
  /// our own. `warns` is for the one wrapper of a run that speaks when the collector is lost.
  void join_or_start(const CollectorPlan& plan, const std::string& election_name, bool warns);

  /// -1 once the collector has gone.
  [[nodiscard]] int descriptor() const { return socket_.get(); }
  void receive();

  void send(const WrapperState& state, Descriptor enclosed = {});
  /// Sends the state of a command that is a zombie, and waits until the collector has read it.
  void show_zombie(const WrapperState& state);
  /// Sends the last state, and waits until the collector lets us go.
  void finish(const WrapperState& state);

  /// The collector's pid if we are its parent, else 0.
  [[nodiscard]] pid_t child() const { return child_; }
  void child_was_reaped() { child_ = 0; }

  /// The final recording, if this wrapper is to print the card.
  [[nodiscard]] const std::string& card() const { return card_; }
  /// The file that a lost collector left, if this wrapper is to print what there is of it.
  [[nodiscard]] std::optional<std::string> remains() const;
  [[nodiscard]] bool saved() const { return saved_; }
  [[nodiscard]] std::string folder() const { return path_.substr(0, path_.rfind('/')); }

 private:
  void start_collector(const CollectorPlan& plan, Descriptor listener);
  void lose(const std::string& cause);

  Descriptor socket_;
  TaskCounters counters_;  ///< The command's, until the collector has them.
  pid_t child_ = 0;
  std::string path_;
  std::string card_;
  Reply last_reply_ = Reply::welcome;
  bool warns_ = false;
  bool lost_ = false;
  bool saved_ = true;
};

}  // namespace jobcard
