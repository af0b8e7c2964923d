#include "views/progress.hpp"

#include "os/clock.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

Progress::Progress(std::string doing, std::size_t steps)
    : doing_(std::move(doing)),
      steps_(steps),
      due_us_(::isatty(STDERR_FILENO) == 1 ? monotonic_us() + 500 * millisecond_us : INT64_MAX) {}

Progress::~Progress() {
  if (shown_columns_ > 0) write_all(STDERR_FILENO, "\r" + std::string(shown_columns_, ' ') + "\r");
}

void Progress::step() {
  ++done_;
  if (monotonic_us() < due_us_) return;
  due_us_ = monotonic_us() + 100 * millisecond_us;
  const std::string line = doing_ + ": " + std::to_string(done_) + " of " + std::to_string(steps_);
  shown_columns_ = line.size();
  write_all(STDERR_FILENO, "\r" + line);
}

}  // namespace jobcard
