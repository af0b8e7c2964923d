#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/result.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

/// Bytes that are set aside to be read again. Once they are many they go to a file without a name, in
/// TMPDIR or else /var/tmp: /tmp is often memory. After a failure, reading gives zeros.
class Scratch {
 public:
  /// Returns where they are.
  std::size_t append(std::string_view bytes);
  /// From within one earlier `append`.
  void read(std::size_t offset, std::span<char> into);
  [[nodiscard]] const Failure& failure() const { return failure_; }

 private:
  void store(std::string_view bytes);
  void check(bool succeeded);

  Descriptor file_;
  std::size_t stored_bytes_ = 0;
  std::string tail_;
  Failure failure_;
};

}  // namespace jobcard
