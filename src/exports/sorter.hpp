#pragma once

#include <algorithm>
#include <queue>
#include <vector>

#include "exports/scratch.hpp"

namespace jobcard {

/// Sorts more than fits in memory: sorted runs go to one scratch file, and are merged from there.
/// Recordings are ordered by node and block, and neither OpenMetrics nor Paraver allows that order.
template <class Item>
class Sorter {
  static_assert(std::is_trivially_copyable_v<Item>);

 public:
  Sorter() { held_.reserve(run_items); }

  void add(const Item& item) {
    if (held_.size() == run_items) end_run();
    held_.push_back(item);
    ++size_;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const Failure& failure() const { return scratch_.failure(); }

  /// Hands over the items in order, while `take` returns true and nothing has failed.
  void drain(const auto& take) {
    if (runs_.empty()) {
      std::sort(held_.begin(), held_.end());
      static_cast<void>(std::all_of(held_.begin(), held_.end(), take));
      return;
    }
    end_run();
    // The memory that sorted a run is now shared out among the runs.
    const std::size_t share = std::max<std::size_t>(run_items / runs_.size(), 16);
    held_.resize(share * runs_.size());
    const auto is_later = [](const Run* left, const Run* right) { return right->next[0] < left->next[0]; };
    std::priority_queue<Run*, std::vector<Run*>, decltype(is_later)> queue(is_later);
    for (std::size_t at = 0; at < runs_.size(); ++at) {
      runs_[at].room = std::span(held_).subspan(at * share, share);
      if (refill(runs_[at])) queue.push(&runs_[at]);
    }
    while (!queue.empty() && !failure()) {
      Run& run = *queue.top();
      queue.pop();
      if (!take(run.next[0])) return;
      run.next = run.next.subspan(1);
      if (!run.next.empty() || refill(run)) queue.push(&run);
    }
  }

 private:
  static constexpr std::size_t run_items = (std::size_t{8} << 20) / sizeof(Item);

  struct Run {
    std::size_t offset;
    std::size_t unread;
    std::span<Item> room{};
    std::span<Item> next{};
  };

  static std::span<char> bytes_of(std::span<Item> items) {
    return {reinterpret_cast<char*>(items.data()), items.size_bytes()};
  }

  void end_run() {
    std::sort(held_.begin(), held_.end());
    const std::span<char> bytes = bytes_of(held_);
    runs_.push_back({scratch_.append({bytes.data(), bytes.size()}), held_.size()});
    held_.clear();
  }

  bool refill(Run& run) {
    if (run.unread == 0) return false;
    run.next = run.room.first(std::min(run.room.size(), run.unread));
    scratch_.read(run.offset, bytes_of(run.next));
    run.offset += run.next.size_bytes();
    run.unread -= run.next.size();
    return true;
  }

  Scratch scratch_;
  std::vector<Item> held_;
  std::vector<Run> runs_;
  std::size_t size_ = 0;
};

}  // namespace jobcard
