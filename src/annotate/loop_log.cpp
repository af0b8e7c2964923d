#include "annotate/loop_log.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "annotate/messages.hpp"
#include "segments/region_segment.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_loops = 64;
constexpr std::size_t most_blocks = 1024;

struct Logs {
  std::mutex lock;
  std::vector<LoopLog*> started;
};

/// Never destroyed, since threads may outlive `exit`.
Logs*& logs() {
  static auto* current = new Logs;
  return current;
}

template <class Tell>
void tell_all(Tell tell) {
  const std::scoped_lock lock(logs()->lock);
  for (LoopLog* log : logs()->started) tell(*log);
}

void warn_of_limit(std::string_view name) {
  static std::atomic<bool> has_warned;
  if (!has_warned.exchange(true))
    warn("Loop " + quoted(name) + " and later ones are not in the loop-report: it holds " +
         std::to_string(most_loops) + " already. Choose some with target_loops.");
}

}  // namespace

void LoopHistory::add(std::int64_t first_iteration, const LoopBlock& block) {
  total.add(block);
  if (block.iterations == 0) return;
  const double per_s =
      1e9 * static_cast<double>(block.iterations) / static_cast<double>(std::max<std::int64_t>(block.ns, 1));
  least_per_s = measurements++ == 0 ? per_s : std::min(least_per_s, per_s);
  most_per_s = std::max(most_per_s, per_s);
  blocks[first_iteration / grain * grain].add(block);
  while (blocks.size() > most_blocks) blocks = in_blocks_of(grain *= 2);
}

std::map<std::int64_t, LoopBlock> LoopHistory::in_blocks_of(std::int64_t size) const {
  std::map<std::int64_t, LoopBlock> joined;
  for (const auto& [first_iteration, block] : blocks) joined[first_iteration / size * size].add(block);
  return joined;
}

void LoopLog::start() {
  const std::scoped_lock lock(logs()->lock);
  logs()->started.push_back(this);
  loops::has_logs = true;
}

void LoopLog::stop() {
  const std::scoped_lock lock(logs()->lock);
  measure(histories_, clock_ns(CLOCK_MONOTONIC));
  thread_ = nullptr;  // Its count is its own to change. Too high a one only costs it some speed.
  std::erase(logs()->started, this);
  loops::has_logs = !logs()->started.empty();
}

std::vector<LoopHistory> LoopLog::histories() const {
  const std::scoped_lock lock(logs()->lock);
  std::vector<LoopHistory> all = histories_;
  measure(all, clock_ns(CLOCK_MONOTONIC));
  return all;
}

void LoopLog::measure(std::vector<LoopHistory>& histories, std::int64_t now_ns) const {
  if (thread_ != nullptr) histories[followed_].add(first_iteration_, {iterations_, now_ns - began_ns_});
}

void LoopLog::begin(int& thread, const char* name) {
  if (thread_ == &thread) ++inner_loops_;
  const std::string_view kept(name, ::strnlen(name, most_region_name_bytes));
  if (thread_ != nullptr || !(plan_.targets.is_empty() || plan_.targets.matches(kept))) return;
  const auto known = std::ranges::find_if(histories_, [&](const auto& loop) { return loop.name == kept; });
  followed_ = static_cast<std::size_t>(known - histories_.begin());
  if (followed_ == most_loops) return warn_of_limit(kept);
  if (known == histories_.end()) histories_.push_back({std::string(kept)});
  thread_ = &thread;
  ++thread;
  inner_loops_ = iterations_ = 0;
  began_ns_ = clock_ns(CLOCK_MONOTONIC);
}

void LoopLog::end(int& thread) {
  if (thread_ != &thread || inner_loops_-- > 0) return;
  measure(histories_, clock_ns(CLOCK_MONOTONIC));
  thread_ = nullptr;
  --thread;
}

void LoopLog::begin_iteration(const int& thread, int number) {
  if (thread_ == &thread && inner_loops_ == 0 && iterations_++ == 0) first_iteration_ = number;
}

void LoopLog::end_iteration(const int& thread) {
  if (thread_ != &thread || inner_loops_ != 0 || iterations_ < plan_.iteration_interval) return;
  const std::int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
  if (plan_.iteration_interval == 0 && static_cast<double>(now_ns - began_ns_) < 1e9 * plan_.time_interval_s)
    return;
  measure(histories_, now_ns);
  iterations_ = 0;
  began_ns_ = now_ns;
}

namespace loops {

void begin(int& thread, const char* name) {
  tell_all([&](LoopLog& log) { log.begin(thread, name); });
}
void end(int& thread) {
  tell_all([&](LoopLog& log) { log.end(thread); });
}
void begin_iteration(const int& thread, int number) {
  tell_all([&](LoopLog& log) { log.begin_iteration(thread, number); });
}
void end_iteration(const int& thread) {
  tell_all([&](LoopLog& log) { log.end_iteration(thread); });
}

void forget_logs() {
  logs() = new Logs;
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the parent's may be locked for good.
  has_logs = false;
}

}  // namespace loops
}  // namespace jobcard
