#pragma once

#include <elfutils/libdwfl.h>

#include <memory>
#include <string>

#include "stacks/thread_image.hpp"

namespace jobcard {

struct Frame {
  std::string function;  ///< Empty if it has no name.
  std::string source;    ///< FILE:LINE, if there is debug information.
  std::string object;    ///< The name of the program or library.
  std::uint64_t offset;  ///< In that.
};

/// The frames at an offset in a file, innermost first. Processes share it, since looking one up is slow.
using FrameCache = std::map<std::pair<std::string, std::uint64_t>, std::vector<Frame>>;

/// Turns images of one process's threads into frames, from local files only. It never stops the process.
class Unwinder {
 public:
  Unwinder(pid_t pid, FrameCache& cache);
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;
  ~Unwinder() = default;

  /// Outermost first, and inlined functions too. As far as the chain can be followed.
  std::vector<Frame> unwind(pid_t tid, const ThreadImage& image);

 private:
  const std::vector<Frame>& frames_at(Dwarf_Addr address);

  FrameCache& cache_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  struct Subject {
    pid_t tid = 0;
    const ThreadImage* image = nullptr;
  } subject_;
};

}  // namespace jobcard
