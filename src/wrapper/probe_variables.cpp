#include "wrapper/probe_variables.hpp"

#include <algorithm>
#include <cerrno>

#include "collector/protocol.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/local_socket.hpp"
#include "segments/segment.hpp"

namespace jobcard {
namespace {

constexpr std::string_view probe_file = probe_path_end;

std::string joined(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : ":") + second;
}

std::string other_preloads() {
  std::string all = variable("LD_PRELOAD");
  if (!all.contains(probe_file)) return all;
  std::ranges::replace(all, ' ', ':');
  std::string others;
  for (std::string_view rest = all; !rest.empty();) {
    const std::string path(take_until(rest, ':'));
    if (!path.ends_with(probe_file)) others = joined(others, path);
  }
  return others;
}

std::string start_of_inboxes_of_runs() { return std::string(protocol_name) + "/inbox/run/"; }

}  // namespace

Result<std::string> find_probe() {
  const std::string path = installed_file("lib/jobcard" + std::string(probe_file));
  const std::string loss = "MPI and thread roles are not observed";
  if (::access(path.c_str(), R_OK) != 0)
    return Error{loss, "cannot read " + path + ": " + describe_errno(errno),
                 "Install jobcard with 'cmake --install'."};
  if (path.find_first_of(" :$") != std::string::npos)
    return Error{loss, "LD_PRELOAD cannot name " + path,
                 "Move jobcard to a path without blanks, colons or '$'."};
  return path;
}

Variables with_probe(const std::string& probe, const std::string& inbox, bool keep_others) {
  // We go first, since we pass every call on and other tools do not.
  return {
      {"LD_PRELOAD", joined(probe, other_preloads())},
      {collectors_variable, joined(local_address(inbox), keep_others ? variable(collectors_variable) : "")}};
}

Variables without_probe() {
  if (other_preloads() == variable("LD_PRELOAD")) return {};
  return {{"LD_PRELOAD", other_preloads()}};
}

void set_variables(const Variables& variables) {
  for (const auto& [name, value] : variables) {
    if (value.empty()) {
      ::unsetenv(name.c_str());
    } else {
      ::setenv(name.c_str(), value.c_str(), 1);
    }
  }
}

std::string new_inbox_of_run() {
  return start_of_inboxes_of_runs() + std::to_string(::getpid()) + "." + std::to_string(monotonic_us());
}

bool is_inside_a_run() {
  const std::string addresses = variable(collectors_variable);
  if (!addresses.starts_with(local_address(start_of_inboxes_of_runs()))) return false;
  return static_cast<bool>(
      connect_locally(addresses.substr(0, addresses.find(':')).substr(local_address("").size())));
}

}  // namespace jobcard
