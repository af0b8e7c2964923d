#include <cerrno>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "collector/source_checks.hpp"
#include "model/printable.hpp"
#include "views/terminal.hpp"
#include "wrapper/probe_variables.hpp"

namespace jobcard {
namespace {

SourceCheck check_store(const std::string& dir) {
  std::error_code error;
  std::filesystem::path existing = std::filesystem::absolute(dir, error);
  while (!std::filesystem::exists(existing, error) && existing.has_relative_path())
    existing = existing.parent_path();
  if (::access((existing / ".").c_str(), W_OK | X_OK) == 0) return {"recordings", true, dir};
  const int reason = errno;
  return {"recordings", false,
          Error{"cannot write to " + existing.string(), describe_errno(reason),
                "Set JOBCARD_DIR to a folder of yours."}
              .message()};
}

}  // namespace

int doctor_command() {
  const Settings settings = load_settings();
  std::vector<SourceCheck> checks = check_sources({SystemRoot(), SystemRoot(settings.hardware_root)});
  checks.push_back(check_counters(SystemRoot(settings.hardware_root), settings.counters));
  const auto probe = find_probe();
  checks.push_back({"probe", static_cast<bool>(probe),
                    probe ? "MPI calls, thread roles and OpenMP work" : probe.error().message()});
  checks.push_back(check_store(settings.dir));
  for (const std::string& file : settings.files) checks.push_back({"settings", true, file});
  for (const Error& problem : settings.problems) checks.push_back({"settings", false, problem.message()});

  TextTable table({"<SOURCE", "<STATUS", "<DETAIL"});
  for (const SourceCheck& check : checks) {
    table.add_row({check.name, check.available ? "available" : "unavailable", printable(check.detail)});
  }
  return print(table.text());
}

}  // namespace jobcard
