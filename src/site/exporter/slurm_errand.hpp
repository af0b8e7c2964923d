#pragma once

#include <chrono>
#include <future>

#include "os/clock.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {

/// Asks Slurm one question at a time, in a thread of its own, and less often after each failure.
template <class Answer>
class SlurmErrand {
 public:
  [[nodiscard]] bool is_free() const { return !answer_.valid() && monotonic_us() >= not_before_us_; }

  /// Waits a moment, so that a controller in good health answers within the same look.
  template <class Ask>
  void start(Ask ask) {
    answer_ = std::async(std::launch::async, std::move(ask));
    answer_.wait_for(std::chrono::seconds(1));
  }

  std::optional<Answer> take() {
    if (!answer_.valid() || answer_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return std::nullopt;
    Result<Answer> answer = answer_.get();
    pause_us_ = answer ? 0 : std::clamp(2 * pause_us_, 10 * second_us, 300 * second_us);
    not_before_us_ = monotonic_us() + pause_us_;
    if (answer) return std::move(*answer);
    warn(Error{answer.error().what, answer.error().cause,
               "It is asked again in " + std::to_string(pause_us_ / second_us) + " s."}
             .message());
    return std::nullopt;
  }

 private:
  std::future<Result<Answer>> answer_;
  std::int64_t pause_us_ = 0;
  std::int64_t not_before_us_ = 0;
};

}  // namespace jobcard
