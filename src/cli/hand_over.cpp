// Commands that need large libraries are programs of their own, which bin/jobcard hands its words to.
// In those programs the real command takes the place of its weak definition here.

#include <unistd.h>

#include <cerrno>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "os/environment.hpp"

namespace jobcard {
namespace {

int hand_over(const std::string& program, char* const* words) {
  const std::string path = installed_file("libexec/jobcard/" + program);
  ::execv(path.c_str(), words);
  return fail({"cannot run " + path, describe_errno(errno), "Install jobcard with 'cmake --install'."});
}

}  // namespace

[[gnu::weak]] int draw_command(const DrawOptions& /*options*/, char* const* words) {
  return hand_over("jobcard-draw", words);
}

[[gnu::weak]] int acct_with_database_command(const AcctOptions& /*options*/, char* const* words) {
  return hand_over("jobcard-database", words);
}

[[gnu::weak]] int database_command(const DatabaseOptions& /*options*/, char* const* words) {
  return hand_over("jobcard-database", words);
}

[[gnu::weak]] int serve_command(const ServeOptions& /*options*/, char* const* words) {
  return hand_over("jobcard-serve", words);
}

}  // namespace jobcard
