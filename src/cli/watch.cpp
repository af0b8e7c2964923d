#include <unistd.h>

#include <csignal>
#include <future>

#include "analysis/amounts.hpp"
#include "analysis/ending.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "findings/launcher.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "model/time_text.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/full_screen.hpp"
#include "recording/sample.hpp"
#include "views/live.hpp"

namespace jobcard {
namespace {

using Key = FullScreen::Key;

class Watch {
 public:
  Watch(ReportOptions options, Settings settings, Report first)
      : options_(std::move(options)), settings_(std::move(settings)), report_(std::move(first)) {
    if (options_.target.empty()) options_.target = report_.summary.job.id;  // Another may become the latest.
    take_in();
  }

  /// False if the user left before the job ended.
  bool run() {
    FullScreen screen;
    while (is_unfinished(report_.summary.job.state)) {
      screen.show(visible_text());
      const Key key = screen.next_key(monotonic_us() + 100 * millisecond_us);
      if (key == Key::quit) return false;
      scroll(key);
      look_if_due();
    }
    return true;
  }

  [[nodiscard]] const Report& report() const { return report_; }

 private:
  /// Each look at a Slurm job asks its accounting, and each at a run on this node has the collector write.
  [[nodiscard]] std::int64_t period_us() const {
    const bool is_cheap = !is_slurm_job(report_.summary) && monotonic_us() - began_us_ < 600 * second_us;
    return is_cheap ? 2 * second_us : flush_period_us;
  }

  void take_in() {
    text_ = view_.text(report_.summary, report_.diagnosis);
    status_ = "At " + format_time(unix_time_us(), "%H:%M:%S");
    due_us_ = monotonic_us() + period_us();
  }

  /// In a thread, so that a slow file system or Slurm leaves the keys working.
  void look_if_due() {
    if (!look_.valid() && monotonic_us() >= due_us_)
      look_ = std::async(std::launch::async, [this] { return make_report(options_, settings_); });
    if (!look_.valid() || look_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    if (Result<Report> next = look_.get()) {
      report_ = std::move(*next);
      take_in();
    } else {
      status_ = "Not up to date: " + printable(next.error().what, 40);
      due_us_ = monotonic_us() + 3 * period_us();
    }
  }

  void scroll(Key key) {
    const std::size_t step = key == Key::up || key == Key::down ? 1 : FullScreen::rows() - 1;
    if (key == Key::up || key == Key::page_up) top_ -= std::min(top_, step);
    if (key == Key::down || key == Key::page_down) top_ += step;
    if (key == Key::home) top_ = 0;
  }

  std::string visible_text() {
    const std::size_t room = FullScreen::rows() - 1;
    const auto lines = static_cast<std::size_t>(std::count(text_.begin(), text_.end(), '\n'));
    top_ = std::min(top_, lines - std::min(lines, room));
    std::string_view rest = text_;
    std::string visible;
    for (std::size_t line = 0; line < top_ + room; ++line) {
      const std::string_view next = take_until(rest, '\n');
      if (line >= top_) visible.append(next).append("\n");
    }
    return visible + "q ends this, not the job. " + (lines > room ? "Arrows scroll. " : "") + status_;
  }

  ReportOptions options_;
  Settings settings_;
  Report report_;
  LiveView view_{style_for(STDOUT_FILENO)};
  std::string text_;
  std::string status_;
  std::size_t top_ = 0;
  std::int64_t began_us_ = monotonic_us();
  std::int64_t due_us_ = 0;
  std::future<Result<Report>> look_;
};

}  // namespace

int watch_command(const ReportOptions& options) {
  if (::isatty(STDIN_FILENO) != 1 || ::isatty(STDOUT_FILENO) != 1 || variable("TERM") == "dumb")
    return fail({"'watch' needs a terminal", "", "Use 'jobcard report', which works during the job too."},
                usage_status);
  Settings settings = load_settings_aloud();
  if (const Failure failure = apply(options.judging, settings.policy)) return fail(*failure, usage_status);
  auto first = make_report(options, settings);
  if (!first) return fail(first.error());
  Watch watch(options, std::move(settings), std::move(*first));
  if (!watch.run()) {
    if (const int number = FullScreen::ending_signal(); number != 0) static_cast<void>(std::raise(number));
    ::_exit(0);  // A look may be stuck, and is not waited for.
  }
  return print(card_text(watch.report().summary, watch.report().diagnosis, style_for(STDOUT_FILENO)));
}

}  // namespace jobcard
