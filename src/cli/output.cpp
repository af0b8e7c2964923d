#include "cli/output.hpp"

#include <cerrno>

#include "os/descriptor.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {

int fail(const Error& error, int status) {
  warn(error.message());
  return status;
}

int print(std::string_view text) {
  return write_all(STDOUT_FILENO, text) ? 0 : fail({"cannot write the output", describe_errno(errno)});
}

Settings load_settings_aloud() {
  Settings settings = load_settings();
  for (const Error& problem : settings.problems) warn(problem.message());
  return settings;
}

}  // namespace jobcard
