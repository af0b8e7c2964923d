#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "model/result.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

struct Invocation {
  std::vector<std::string> arguments;
  /// Which of our variables it inherits, by name. All of them if this is empty.
  std::function<bool(std::string_view)> inherits{};
  std::vector<std::string> more_variables{};  ///< NAME=value.
};

/// A program of ours or Slurm's, with a pipe on each standard stream. It is killed if we let go of it.
class Subprocess {
 public:
  static Result<Subprocess> start(const Invocation& invocation);

  Subprocess(Subprocess&& other) noexcept = default;
  Subprocess& operator=(Subprocess&& other) noexcept = delete;
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  /// Its wait status. Call once its output has ended.
  int wait();

  Descriptor input;
  Descriptor output;
  Descriptor errors;

 private:
  Subprocess() = default;
  pid_t pid_ = 0;
};

/// For execv: pointers into `words`, ended by a null one.
std::vector<char*> to_pointers(const std::vector<std::string>& words);

}  // namespace jobcard
