#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "model/result.hpp"

namespace jobcard {

/// A new private file, made and appended to by a thread of its own, so that a file system that hangs
/// holds up nobody. It takes no lock on the file. After the first failure it writes nothing more.
class BackgroundFile {
 public:
  explicit BackgroundFile(std::string path);
  BackgroundFile(const BackgroundFile&) = delete;
  BackgroundFile& operator=(const BackgroundFile&) = delete;
  ~BackgroundFile();

  /// `durable` bytes go to storage at once, so that they outlive the node and other nodes see them.
  void append(std::string_view bytes, bool durable);

  /// Waits for everything appended so far. False if that takes more than `patience_us`.
  bool drain(std::int64_t patience_us);

  /// Drains and closes; running out of patience is a failure.
  void close(std::int64_t patience_us);

  [[nodiscard]] Failure failure() const;

 private:
  struct Shared;
  static void write_until_closed(const std::shared_ptr<Shared>& shared);
  std::shared_ptr<Shared> shared_;
};

}  // namespace jobcard
