#include "os/full_screen.hpp"

#include <poll.h>
#include <sys/ioctl.h>

#include <array>
#include <atomic>
#include <csignal>

#include "model/scan.hpp"
#include "os/descriptor.hpp"

namespace jobcard {
namespace {

std::atomic<int> ending;
std::atomic<bool> asked_to_stop;
std::atomic<bool> is_stale;

void note_signal(int number) {
  if (number == SIGWINCH || number == SIGCONT) {
    is_stale = true;
  } else if (number == SIGTSTP) {
    asked_to_stop = true;
  } else {
    ending = number;
  }
}

void handle(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH})
    static_cast<void>(std::signal(number, handler));
}

using enum FullScreen::Key;
constexpr auto keys = std::to_array<std::pair<std::string_view, FullScreen::Key>>({{"q", quit},
                                                                                   {"Q", quit},
                                                                                   {"k", up},
                                                                                   {"\033[A", up},
                                                                                   {"\033OA", up},
                                                                                   {"j", down},
                                                                                   {"\033[B", down},
                                                                                   {"\033OB", down},
                                                                                   {"\033[5~", page_up},
                                                                                   {"b", page_up},
                                                                                   {"\033[6~", page_down},
                                                                                   {" ", page_down},
                                                                                   {"g", home}});

}  // namespace

FullScreen::FullScreen() { enter(); }

void FullScreen::enter() {
  ::tcgetattr(STDIN_FILENO, &usual_);
  termios by_key = usual_;
  by_key.c_lflag &= ~tcflag_t{ICANON | ECHO};
  by_key.c_cc[VMIN] = 1;
  by_key.c_cc[VTIME] = 0;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &by_key);
  handle(note_signal);
  write_all(STDOUT_FILENO, "\033[?1049h\033[?25l\033[?7l");  // The other screen, no cursor, no wrapping.
  shown_.clear();
}

void FullScreen::leave() {
  write_all(STDOUT_FILENO, "\033[?7h\033[?25h\033[?1049l");
  ::tcsetattr(STDIN_FILENO, TCSANOW, &usual_);
  handle(SIG_DFL);
}

std::size_t FullScreen::rows() {
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return size.ws_row > 0 ? size.ws_row : 24;
}

void FullScreen::show(std::string_view lines) {
  if (!is_stale.exchange(false) && lines == shown_) return;
  shown_ = lines;
  std::string text;
  for (std::size_t row = 1; row <= rows(); ++row)
    text.append("\033[").append(std::to_string(row)).append(";1H\033[K").append(take_until(lines, '\n'));
  write_all(STDOUT_FILENO, text);
}

FullScreen::Key FullScreen::next_key(std::int64_t deadline_us) {
  if (typed_.empty() && wait_until(STDIN_FILENO, POLLIN, deadline_us)) {
    typed_.resize(256);
    const ssize_t count = ::read(STDIN_FILENO, typed_.data(), typed_.size());
    if (count <= 0) return quit;
    typed_.resize(static_cast<std::size_t>(count));
  }
  if (asked_to_stop.exchange(false)) {
    leave();
    static_cast<void>(std::raise(SIGTSTP));
    enter();
  }
  if (ending != 0) return quit;
  for (const auto& [bytes, key] : keys) {
    if (!typed_.starts_with(bytes)) continue;
    typed_.erase(0, bytes.size());
    return key;
  }
  typed_.erase(0, 1);
  return none;
}

int FullScreen::ending_signal() { return ending; }

}  // namespace jobcard
