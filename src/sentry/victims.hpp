#pragma once

#include <map>
#include <vector>

#include "sentry/post.hpp"

namespace jobcard {

/// The processes of a command that is to be ended. Jobcard's own are spared, so that there is a card.
class Victims {
 public:
  /// `bystanders` were the wrapper's children before it started the command.
  Victims(Post post, std::vector<pid_t> bystanders)
      : post_(std::move(post)), bystanders_(std::move(bystanders)) {}

  /// SIGTERM, and SIGKILL for what is left after some seconds.
  void end();

 private:
  void find();
  void add(pid_t pid);
  void forget_ended();
  void send(int signal);
  [[nodiscard]] bool signal_step(const std::string& name) const;

  Post post_;
  std::vector<pid_t> bystanders_;
  std::map<pid_t, std::int64_t> starts_us_;  ///< Which tell a reused pid.
};

std::vector<pid_t> children_of(pid_t pid);

}  // namespace jobcard
