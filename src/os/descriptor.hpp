#pragma once

#include <unistd.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jobcard {

/// Owns an open file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { reset(); }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }
  void reset() {
    if (number_ >= 0) ::close(std::exchange(number_, -1));
  }

 private:
  int number_ = -1;
};

/// False, with errno set, if not everything was written.
bool write_all(int descriptor, std::string_view bytes);

/// Waits for poll(2) `events` until `deadline_us` on the monotonic clock.
bool wait_until(int descriptor, short events, std::int64_t deadline_us);

/// The entries of a directory whose names are numbers, such as /proc/PID/task. Empty if unreadable.
std::vector<int> numbered_entries(const std::string& directory);

/// Closes a descriptor. Standard streams get /dev/null, so that no later file takes their number.
void let_go_of(int descriptor);

/// Lets go of every descriptor except `kept`.
void let_go_of_all_but(std::initializer_list<int> kept);

}  // namespace jobcard
