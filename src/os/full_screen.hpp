#pragma once

#include <termios.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace jobcard {

/// Takes the terminal of stdin and stdout over, and gives it back as it was. One at a time.
class FullScreen {
 public:
  enum class Key : std::uint8_t { none, quit, up, down, page_up, page_down, home };

  FullScreen();
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  FullScreen(FullScreen&&) = delete;
  FullScreen& operator=(FullScreen&&) = delete;
  ~FullScreen() { leave(); }

  [[nodiscard]] static std::size_t rows();
  /// One line to a row, cut by the terminal. Nothing is sent if nothing has changed.
  void show(std::string_view lines);
  /// A signal that would have ended us is `quit` too.
  Key next_key(std::int64_t deadline_us);
  /// That signal, or 0.
  [[nodiscard]] static int ending_signal();

 private:
  void enter();
  void leave();

  termios usual_{};
  std::string shown_;
  std::string typed_;
};

}  // namespace jobcard
