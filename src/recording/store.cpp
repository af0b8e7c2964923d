#include "recording/store.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>
#include <vector>

#include "model/units.hpp"

namespace jobcard {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".jobcard";

bool is_run_id(std::string_view name) {
  return name.size() == 22 && name.find_first_not_of("0123456789-") == std::string_view::npos;
}

/// The recordings and run folders in `folder`, latest first.
Result<std::vector<fs::path>> list_runs(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::string name = entry->path().filename().string();
    if (name.ends_with(extension) || is_run_id(name)) names.push_back(std::move(name));
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return Error{
        "cannot list " + folder.string(), error.message(),
        error == std::errc::permission_denied ? "A recording is private to the user who made it." : ""};
  }
  std::sort(names.rbegin(), names.rend());
  std::vector<fs::path> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) paths.push_back(folder / name);
  return paths;
}

Result<std::string> latest_in(const fs::path& folder) {
  const auto runs = list_runs(folder);
  if (!runs) return runs.error();
  for (const fs::path& run : *runs) {
    if (run.extension() == extension) return run.string();
    const auto files = list_runs(run);
    if (files && !files->empty()) return files->front().string();
  }
  return Error{"there is no recording in " + folder.string(), "",
               "Make one with 'jobcard run -- COMMAND', or name the folder that --output wrote."};
}

}  // namespace

std::string make_run_id(std::int64_t start_unix_us) {
  const std::time_t seconds = start_unix_us / second_us;
  std::tm calendar{};
  ::gmtime_r(&seconds, &calendar);
  std::array<char, 32> date{};
  const std::size_t length = std::strftime(date.data(), date.size(), "%Y%m%d-%H%M%S-", &calendar);
  return std::string(date.data(), length) + std::to_string(second_us + start_unix_us % second_us).substr(1);
}

std::string recording_path(const std::string& folder, std::string_view run_id, std::string_view node) {
  std::string name = std::string(run_id).append("@").append(node).append(extension);
  std::replace(name.begin(), name.end(), '/', '_');
  return (fs::path(folder) / name).string();
}

std::string run_id_of(const std::string& path) {
  const std::string name = fs::path(path).filename().string();
  const std::string id = name.substr(0, name.find('@'));
  return is_run_id(id) ? id : "";
}

Result<std::string> find_recording(const std::string& wanted, const std::string& store) {
  if (wanted.empty()) return latest_in(store);
  std::error_code error;
  const fs::file_status status = fs::status(wanted, error);
  if (fs::is_directory(status)) return latest_in(wanted);
  if (status.type() != fs::file_type::not_found) return wanted;
  if (fs::is_directory(fs::path(store) / wanted, error)) return latest_in(fs::path(store) / wanted);
  return Error{"there is no recording '" + wanted + "'", "it is neither a path nor a run in " + store,
               "'jobcard report' alone shows the latest run."};
}

}  // namespace jobcard
