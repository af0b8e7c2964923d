// `draw_command` in bin/jobcard.

#include <unistd.h>

#include <cerrno>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "os/environment.hpp"

namespace jobcard {

int draw_command(const DrawOptions& /*options*/, char* const* words) {
  const std::string path = installed_file("libexec/jobcard/jobcard-draw");
  ::execv(path.c_str(), words);
  return fail({"cannot run " + path, describe_errno(errno), "Install jobcard with 'cmake --install'."});
}

}  // namespace jobcard
