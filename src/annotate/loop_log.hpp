#pragma once
// Times blocks of iterations, for loop reports.

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "annotate/name_filter.hpp"

namespace jobcard {

struct LoopBlock {
  std::int64_t iterations = 0;
  std::int64_t ns = 0;

  void add(const LoopBlock& more) { *this = {iterations + more.iterations, ns + more.ns}; }
};

struct LoopHistory {
  std::string name;
  LoopBlock total{};
  double least_per_s = 0;  ///< Of iterations, in any one measurement.
  double most_per_s = 0;
  std::int64_t measurements = 0;
  std::int64_t grain = 1;                      ///< Grows to keep the blocks few.
  std::map<std::int64_t, LoopBlock> blocks{};  ///< By their first iteration, a multiple of the grain.

  void add(std::int64_t first_iteration, const LoopBlock& block);
  /// The blocks, joined so that each starts at a multiple of `size`.
  [[nodiscard]] std::map<std::int64_t, LoopBlock> in_blocks_of(std::int64_t size) const;
};

/// Follows one loop at a time: the outermost that is a target, on whichever thread begins one first.
class LoopLog {
 public:
  struct Plan {
    NameFilter targets;               ///< Empty for any.
    std::int64_t iteration_interval;  ///< 0 to go by time.
    double time_interval_s;
  };

  explicit LoopLog(Plan plan) : plan_(std::move(plan)) {}

  void start();
  void stop();
  /// With the part of an open loop that has run.
  [[nodiscard]] std::vector<LoopHistory> histories() const;

  /// The events, which the functions in `loops` pass on under their lock.
  void begin(int& thread, const char* name);
  void end(int& thread);
  void begin_iteration(const int& thread, int number);
  void end_iteration(const int& thread);

 private:
  void measure(std::vector<LoopHistory>& histories, std::int64_t now_ns) const;

  Plan plan_;
  std::vector<LoopHistory> histories_;
  int* thread_ = nullptr;  ///< Null while no loop is followed.
  std::size_t followed_ = 0;
  std::int64_t inner_loops_ = 0;
  std::int64_t first_iteration_ = 0;  ///< These three are of the block under way.
  std::int64_t iterations_ = 0;
  std::int64_t began_ns_ = 0;
};

/// `thread` is the calling thread's count of followed loops, whose address also tells threads apart.
namespace loops {

inline constinit std::atomic<bool> has_logs{false};
inline bool are_watched() { return has_logs.load(std::memory_order_relaxed); }

void begin(int& thread, const char* name);
void end(int& thread);
void begin_iteration(const int& thread, int number);
void end_iteration(const int& thread);
/// In a forked child.
void forget_logs();

}  // namespace loops
}  // namespace jobcard
