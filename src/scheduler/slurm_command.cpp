#include "scheduler/slurm_command.hpp"

#include <poll.h>

#include <array>
#include <random>

#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/line_reader.hpp"
#include "os/subprocess.hpp"

namespace jobcard {
namespace {

bool leaves_output_alone(std::string_view name) {
  return !name.starts_with("SACCT_") && !name.starts_with("SQUEUE_") && !name.starts_with("SSTAT_") &&
         !name.starts_with("SINFO_") && name != "SLURM_TIME_FORMAT" && name != "SLURM_BITSTR_LEN";
}

/// "sacct: error: Problem talking to the database" without the first two words.
std::string_view without_prefix(std::string_view line, std::string_view program) {
  for (const std::string_view prefix : {program, std::string_view("error")}) {
    if (line.starts_with(prefix) && line.substr(prefix.size()).starts_with(": "))
      line.remove_prefix(prefix.size() + 2);
  }
  while (line.ends_with('.')) line.remove_suffix(1);
  return line;
}

}  // namespace

Failure ask_slurm(std::vector<std::string> arguments, std::int64_t patience_us,
                  const std::function<void(std::string_view)>& take_line,
                  const std::function<bool(std::string_view)>& inherits) {
  const std::string program = arguments.front();
  // SLURM_BITSTR_LEN=0 keeps the ranges of waiting array tasks whole.
  auto child = Subprocess::start(
      {std::move(arguments), inherits ? inherits : leaves_output_alone, {"SLURM_BITSTR_LEN=0"}});
  if (!child) return Error{child.error().what, child.error().cause, "Run this on a machine with Slurm."};
  child->input.reset();
  LineReader output(child->output.get());
  LineReader errors(child->errors.get());
  std::string complaint;
  for (std::int64_t deadline_us = monotonic_us() + patience_us;
       output.descriptor() >= 0 || errors.descriptor() >= 0;) {
    std::array<pollfd, 2> watched{{{output.descriptor(), POLLIN, 0}, {errors.descriptor(), POLLIN, 0}}};
    const timespec timeout = to_timespec(deadline_us - monotonic_us());
    if (::ppoll(watched.data(), watched.size(), &timeout, nullptr) == 0 ||
        (watched[0].revents == 0 && monotonic_us() > deadline_us)) {
      return Error{program + " gave no answer for " + std::to_string(patience_us / second_us) + " s",
                   complaint, "Slurm may be down or busy: try again later, or raise JOBCARD_SLURM_TIMEOUT."};
    }
    if (watched[0].revents != 0) {
      output.read_more(take_line);
      deadline_us = monotonic_us() + patience_us;
    }
    if (watched[1].revents != 0) {
      errors.read_more([&](std::string_view line) {
        if (!trim(line).empty()) complaint = without_prefix(trim(line), program);
      });
    }
  }
  if (child->wait() == 0) return std::nullopt;
  const bool no_accounting = complaint.contains("storage is disabled");
  return Error{program + " failed", complaint,
               no_accounting ? "Without accounting, only jobs that jobcard recorded have a card." : ""};
}

std::string make_separator() {
  std::random_device entropy;
  std::string separator = "\x1f";
  for (unsigned int bits = entropy(); separator.size() < 12; bits /= 7) separator += "!#&*+/~"[bits % 7];
  return separator + "\x1e";
}

}  // namespace jobcard
