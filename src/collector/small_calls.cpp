#include "collector/small_calls.hpp"

#include <cstdlib>
#include <utility>

namespace jobcard {
namespace {

constexpr std::int64_t largest_small_call_bytes = 4096;
constexpr std::int64_t least_calls_per_s = 50;
constexpr std::int64_t longest_pause_looks = 32;

bool are_many_and_small(const IoCounts& growth, std::int64_t length_us) {
  const std::int64_t calls = growth.read_calls + growth.write_calls;
  return calls > 2 && calls >= least_calls_per_s * length_us / second_us &&
         growth.read_bytes + growth.written_bytes <= calls * largest_small_call_bytes;
}

std::int64_t moved_bytes(const std::map<int, std::int64_t>& before, const std::map<int, std::int64_t>& now) {
  std::int64_t bytes = 0;
  for (const auto& [descriptor, position] : now) {
    const auto earlier = before.find(descriptor);
    if (earlier != before.end()) bytes += std::max<std::int64_t>(position - earlier->second, 0);
  }
  return bytes;
}

/// A call that went elsewhere leaves at least a byte unexplained. One that failed moved none.
bool explain(std::int64_t file_bytes, std::int64_t bytes, std::int64_t calls) {
  return 2 * file_bytes > calls && 2 * std::abs(bytes - file_bytes) < calls;
}

}  // namespace

void SmallCalls::sample(const Look& look, const IoCounts& before, const IoCounts& now,
                        ProcessRecord& record) {
  IoCounts growth = now;
  add_counts(growth, before, -1);
  if (!are_many_and_small(growth, look.time_us - record.time_us.value_or(record.start_us.value_or(0)))) {
    positions_.reset();
    reads_files_ = writes_files_ = false;
    unchecked_ = {};
    return;
  }
  add_counts(unchecked_, growth);
  const bool is_checked = positions_.has_value();
  if (look.number >= check_at_look_) check(look, static_cast<pid_t>(record.pid.value_or(0)), growth);
  if (!is_checked && !reads_files_ && !writes_files_) return;
  const IoCounts decided = std::exchange(unchecked_, {});
  add_known(record.small_file_calls,
            (reads_files_ ? decided.read_calls : 0) + (writes_files_ ? decided.write_calls : 0));
  add_known(record.small_file_bytes,
            (reads_files_ ? decided.read_bytes : 0) + (writes_files_ ? decided.written_bytes : 0));
}

void SmallCalls::check(const Look& look, pid_t pid, const IoCounts& growth) {
  FilePositions now = read_file_positions(look.root, pid);
  if (!positions_) {
    positions_ = std::move(now);
    return;
  }
  const bool had_found = reads_files_ || writes_files_;
  reads_files_ =
      explain(moved_bytes(positions_->readable, now.readable), growth.read_bytes, growth.read_calls) ||
      explain(growth.storage_read_bytes, growth.read_bytes, growth.read_calls);
  writes_files_ =
      explain(moved_bytes(positions_->writable, now.writable), growth.written_bytes, growth.write_calls) ||
      explain(growth.storage_written_bytes, growth.written_bytes, growth.write_calls);
  positions_.reset();
  // A file that was closed within the interval spoils the check, so a change of answer is soon checked again.
  pause_looks_ =
      had_found == (reads_files_ || writes_files_) ? std::min(2 * pause_looks_, longest_pause_looks) : 1;
  check_at_look_ = look.number + pause_looks_;
}

}  // namespace jobcard
