#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace jobcard {

/// Lines from a descriptor that the caller owns and polls.
class LineReader {
 public:
  explicit LineReader(int descriptor) : descriptor_(descriptor) {}

  /// -1 after the end.
  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// Why it ended early, as an errno, or 0.
  [[nodiscard]] int error() const { return error_; }

  /// Reads once, and hands on each line that this completes. False at the end.
  bool read_more(const std::function<void(std::string_view)>& take_line);

 private:
  int descriptor_;
  int error_ = 0;
  std::string unfinished_;
};

}  // namespace jobcard
