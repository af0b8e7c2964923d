#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace jobcard {

/// A line on stderr, if that is a terminal and the work has taken half a second. It is erased at the end.
class Progress {
 public:
  Progress(std::string doing, std::size_t steps);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  Progress(Progress&&) = delete;
  Progress& operator=(Progress&&) = delete;
  ~Progress();

  void step();

 private:
  std::string doing_;
  std::size_t steps_;
  std::size_t done_ = 0;
  std::int64_t due_us_;
  std::size_t shown_columns_ = 0;
};

}  // namespace jobcard
