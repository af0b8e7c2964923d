#include "recording/store.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>
#include <ranges>
#include <vector>

#include "model/scan.hpp"

namespace jobcard {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".jobcard";

bool is_run_id(std::string_view name) {
  return name.size() == 22 && name.find_first_not_of("0123456789-") == std::string_view::npos;
}

template <class Wanted>
Result<std::vector<std::string>> list_names(const std::string& folder, const Wanted& wanted) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::string name = entry->path().filename().string();
    if (wanted(name)) names.push_back(std::move(name));
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return Error{
        "cannot list " + folder, error.message(),
        error == std::errc::permission_denied ? "A recording is private to the user who made it." : ""};
  }
  std::ranges::sort(names, std::greater());
  return names;
}

}  // namespace

std::string make_run_id(std::int64_t start_unix_us) {
  const std::time_t seconds = start_unix_us / second_us;
  std::tm calendar{};
  ::gmtime_r(&seconds, &calendar);
  std::array<char, 32> date{};
  const std::size_t length = std::strftime(date.data(), date.size(), "%Y%m%d-%H%M%S-", &calendar);
  // Commands that a shell starts together often read the clock in the same microsecond.
  const std::int64_t fraction = start_unix_us % second_us / 1000 * 1000 + ::getpid() % 1000;
  return std::string(date.data(), length) + std::to_string(second_us + fraction).substr(1);
}

Reading start_of_run_id(std::string_view name) {
  if (!is_run_id(name) || name[8] != '-' || name[15] != '-') return std::nullopt;
  const auto field = [&](std::size_t at, std::size_t digits) {
    return parse_number<int>(name.substr(at, digits)).value_or(0);
  };
  std::tm calendar{};
  calendar.tm_year = field(0, 4) - 1900;
  calendar.tm_mon = field(4, 2) - 1;
  calendar.tm_mday = field(6, 2);
  calendar.tm_hour = field(9, 2);
  calendar.tm_min = field(11, 2);
  calendar.tm_sec = field(13, 2);
  return ::timegm(&calendar) * second_us + field(16, 6);
}

std::string recording_path(const std::string& folder, std::string_view run_id, std::string_view node) {
  std::string name = std::string(run_id).append("@").append(node).append(extension);
  std::ranges::replace(name, '/', '_');
  return (fs::path(folder) / name).string();
}

std::string run_id_of(const std::string& path) {
  const std::string name = fs::path(path).filename().string();
  const std::string id = name.substr(0, name.find_first_of(".@"));
  return is_run_id(id) ? id : "";
}

bool is_recording_name(const std::string& name) {
  return name.ends_with(extension) && name.contains('@') && start_of_run_id(run_id_of(name));
}

Result<std::vector<std::string>> list_recordings(const std::string& folder) {
  auto paths = list_names(folder, [](std::string_view name) { return name.ends_with(extension); });
  if (!paths) return paths;
  for (std::string& path : *paths) path = fs::path(folder) / path;
  return paths;
}

std::vector<std::string> list_stored_stacks(const std::string& folder) {
  auto paths = list_names(folder, [](std::string_view name) {
    return name.ends_with(stacks_extension) &&
           is_run_id(name.substr(0, name.size() - stacks_extension.size()));
  });
  if (!paths) return {};
  for (std::string& path : *paths) path = fs::path(folder) / path;
  return *paths;
}

Result<std::vector<std::string>> list_store(const std::string& store) {
  return list_names(store, [](std::string_view name) {
    return name.find_first_not_of("0123456789-_+") == std::string_view::npos;
  });
}

Result<std::string> latest_folder(const std::string& folder) {
  const auto own = list_recordings(folder);
  if (!own) return own.error();
  if (!own->empty()) return folder;
  const auto names = list_store(folder);
  if (!names) return names.error();
  std::vector<std::pair<fs::file_time_type, std::string>> by_age;
  for (const std::string& name : *names) {
    std::error_code error;
    by_age.emplace_back(fs::last_write_time(fs::path(folder) / name, error), fs::path(folder) / name);
  }
  std::ranges::sort(by_age, std::greater());
  for (const auto& [time, candidate] : by_age) {
    if (const auto files = list_recordings(candidate); files && !files->empty()) return candidate;
  }
  return Error{"there is no recording in " + folder, "",
               "Make one with 'jobcard run -- COMMAND', or name the folder that --output wrote."};
}

}  // namespace jobcard
