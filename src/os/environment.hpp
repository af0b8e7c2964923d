#pragma once

#include <cstdlib>
#include <string>

namespace jobcard {

/// Empty if it is not set.
inline std::string variable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

/// The path of bin/jobcard, also in the programs under libexec. It is taken to be the same on every node.
std::string own_program();
/// A file that is installed beside it, such as "libexec/jobcard/jobcard-draw".
std::string installed_file(const std::string& under_prefix);
std::string host_name();

/// One word for a POSIX shell.
std::string shell_quoted(const std::string& text);

}  // namespace jobcard
