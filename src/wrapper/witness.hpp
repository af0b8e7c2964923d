#pragma once

#include <sys/types.h>

#include "os/descriptor.hpp"

namespace jobcard {

bool is_stopped(pid_t pid);

/// A sleeping process beside the command, in the same process group and cgroup. Nobody signals it by
/// name, so a signal that reaches it was sent to everyone, and the command has it already.
class Witness {
 public:
  /// Call with all signals blocked.
  explicit Witness(pid_t command);
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  /// Whether `sender` sent it this signal too. Allows a moment for senders that go through a list.
  bool also_got(int signal, pid_t sender);

  /// Has the witness continue the wrapper once the command is no longer stopped. False if it cannot.
  bool wake_me_with_command();

  /// 0 if there is none.
  [[nodiscard]] pid_t pid() const { return pid_; }
  void was_reaped() { pid_ = 0; }

 private:
  pid_t pid_ = 0;
  Descriptor socket_;
  int questions_ = 0;
};

}  // namespace jobcard
