#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

/// Stands for `/`, so that a captured or invented machine can be read like a real one.
class SystemRoot {
 public:
  explicit SystemRoot(std::string prefix = {}) : prefix_(std::move(prefix)) {}

  [[nodiscard]] std::string path(std::string_view absolute) const { return prefix_ + std::string(absolute); }
  [[nodiscard]] bool has(std::string_view absolute) const;

  /// The whole file. The error's `what` names the file and its `cause` is the system's reason.
  [[nodiscard]] Result<std::string> read(std::string_view absolute) const;

  /// A KernelFile stays open only if its descriptor is below this, which leaves room for other work.
  int keep_descriptors_below = 512;

 private:
  std::string prefix_;
};

/// A file that is read at every sample. Reading a kept descriptor costs a third of opening it again,
/// and under /proc/PID it stays tied to that process even if the pid is reused.
class KernelFile {
 public:
  KernelFile() = default;
  KernelFile(const SystemRoot& root, std::string_view absolute)
      : path_(root.path(absolute)), keep_below_(root.keep_descriptors_below) {}

  /// The text, valid until this thread next reads any kernel file. Sets errno on failure.
  std::optional<std::string_view> read();

  /// Why the last `read` failed, or that its text was not understood. Call it straight after.
  [[nodiscard]] Error unreadable() const;
  [[nodiscard]] Error malformed() const { return {"cannot use " + path_, "its format is not known"}; }

 private:
  std::string path_;
  int keep_below_ = 0;
  Descriptor kept_;
};

/// The names in a folder, in no order. Empty if it is unreadable.
std::vector<std::string> folder_entries(const SystemRoot& root, const std::string& folder);

/// Trimmed; empty if it is unreadable.
std::string read_word(const SystemRoot& root, const std::string& path);

/// As KernelFile::read, for a file that is wanted only now and then.
std::optional<std::string_view> read_once(const SystemRoot& root, std::string_view absolute);

}  // namespace jobcard
