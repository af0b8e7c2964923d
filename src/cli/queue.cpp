#include "views/queue.hpp"

#include <unistd.h>

#include "analysis/amounts.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "model/time_text.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

// Every call takes a lock in the controller that all users share.
constexpr std::int64_t usual_period_us = 15 * second_us;
constexpr std::int64_t shortest_period_us = 10 * second_us;
constexpr std::int64_t longest_back_off_us = 300 * second_us;

}  // namespace

int queue_command(const QueueOptions& options) {
  const Settings settings = load_settings_aloud();
  auto period_us = options.interval ? parse_interval(*options.interval) : usual_period_us;
  if (!period_us) return fail(period_us.error(), usage_status);
  if (*period_us < shortest_period_us)
    warn("watching every 10 s, the shortest that is fair to the scheduler.");
  *period_us = std::max(*period_us, shortest_period_us);

  std::vector<std::string> selection{"--all"};
  if (!options.whose.everyone)
    selection.push_back("--user=" + options.whose.users.value_or(std::to_string(::getuid())));
  if (options.partition) selection.push_back("--partition=" + *options.partition);
  const bool show_user = options.whose.everyone || options.whose.users;
  const bool watch = options.watch || options.interval;
  const bool clears_screen = ::isatty(STDOUT_FILENO) == 1;
  std::int64_t pause_us = *period_us;
  for (bool first = true;; first = false) {
    const auto jobs = ask_queue(selection, settings.slurm_patience_us);
    if (!jobs && first) return fail(jobs.error());
    if (!watch) return print(queue_text(*jobs, !options.unfolded, show_user));
    if (jobs) {
      const std::string title = "Every " + format_duration(to_seconds(*period_us)) + ", at " +
                                format_time(unix_time_us(), "%H:%M:%S") + "; Ctrl-C ends this.\n";
      if (print((clears_screen ? "\033[H\033[2J" : "") + title +
                queue_text(*jobs, !options.unfolded, show_user) + "\n") != 0)
        return 1;
    } else {
      warn(jobs.error().message());
    }
    pause_us = jobs ? *period_us : std::max(*period_us, std::min(2 * pause_us, longest_back_off_us));
    wait_until(-1, 0, monotonic_us() + pause_us);
  }
}

}  // namespace jobcard
