#pragma once

#include <list>
#include <vector>

#include "allocation/launchers.hpp"
#include "os/line_reader.hpp"

namespace jobcard {

/// The collectors on all of a job's nodes, reached through the launcher that started them.
/// Every wait has a deadline, and a node that misses one is not waited for again until it answers.
class Fleet {
 public:
  Fleet(std::vector<AllocationPlan> plans, LauncherKind launcher)
      : plans_(std::move(plans)), launcher_(launcher) {}

  void launch(bool script_is_on_a_node);
  void tell(std::string_view line);
  /// Tells them to stop, and waits until they have.
  void stop(std::string_view line);

  /// Takes in the launchers' output, until `other` is readable or `deadline_us`. True in the first case.
  bool wait(std::int64_t deadline_us, const std::vector<int>& others = {});

  [[nodiscard]] bool running() const;
  /// What the user has not yet been told, in one line, once.
  std::string take_warning() { return std::exchange(warning_, {}); }

 private:
  struct Child {
    Child(Subprocess started, bool is_launcher)
        : process(std::move(started)),
          output(process.output.get()),
          errors(process.errors.get()),
          holds_collectors(is_launcher) {}
    Subprocess process;
    LineReader output;
    LineReader errors;
    bool holds_collectors;
  };

  void spawn(const Invocation& invocation, bool holds_collectors);
  void spawn_collectors(StepWishes wishes);
  void send(std::string_view line);
  void await_answers(std::int64_t expected, std::int64_t patience_us);
  void take_line(std::string_view line);
  void warn_once(std::string message);

  std::vector<AllocationPlan> plans_;
  LauncherKind launcher_;
  std::list<Child> children_;
  std::int64_t order_number_ = 0;
  std::int64_t answers_ = 0;
  std::int64_t answering_ = 0;
  std::int64_t deadline_us_ = 0;
  std::string complaint_;
  std::string warning_;
  bool has_warned_ = false;
};

}  // namespace jobcard
