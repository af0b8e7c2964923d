#pragma once

#include <string>
#include <string_view>

#include "model/result.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

/// An output file that appears whole or not at all: an older one stays until `finish`.
/// "-" is stdout. That, a pipe and a device are written as the bytes come.
class WholeFile {
 public:
  explicit WholeFile(std::string path);
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;
  WholeFile(WholeFile&&) = delete;
  WholeFile& operator=(WholeFile&&) = delete;
  ~WholeFile();

  /// Does nothing after a failure.
  void write(std::string_view bytes);
  [[nodiscard]] const Failure& failure() const { return failure_; }
  /// The part of `finish` that may find the disk full, for files that should appear together.
  Failure store();
  Failure finish();

 private:
  void check(bool succeeded);

  std::string path_;
  std::string target_;  ///< Past any symbolic link. Empty if the bytes go straight out.
  std::string draft_;
  bool draft_has_name_ = false;
  Descriptor file_;
  Failure failure_;
};

}  // namespace jobcard
