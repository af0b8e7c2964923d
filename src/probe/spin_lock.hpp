#pragma once

#include <sched.h>

#include <atomic>

namespace jobcard {

/// Holds `flag` while it lives. It is for a few instructions' work, where a mutex would cost twice as much.
class SpinLock {
 public:
  explicit SpinLock(std::atomic<bool>& flag) : flag_(flag) {
    while (flag_.exchange(true, std::memory_order_acquire)) {
      for (int tries = 0; flag_.load(std::memory_order_relaxed); ++tries) {
        if (tries > 1000) ::sched_yield();
      }
    }
  }
  SpinLock(const SpinLock&) = delete;
  SpinLock& operator=(const SpinLock&) = delete;
  ~SpinLock() { flag_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& flag_;
};

}  // namespace jobcard
