#include "os/environment.hpp"

#include <sys/utsname.h>

#include <filesystem>

namespace jobcard {

std::string own_program() {
  std::error_code error;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
  const std::filesystem::path folder = program.parent_path();
  if (!folder.string().ends_with("/libexec/jobcard")) return program;
  return folder.parent_path().parent_path() / "bin/jobcard";
}

std::string installed_file(const std::string& under_prefix) {
  const std::string program = own_program();
  const std::string bin = program.substr(0, program.rfind('/'));
  return bin.substr(0, bin.rfind('/')) + "/" + under_prefix;
}

std::string host_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

std::string shell_quoted(const std::string& text) {
  constexpr std::string_view harmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-+@:,";
  if (!text.empty() && text.find_first_not_of(harmless) == std::string::npos) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace jobcard
