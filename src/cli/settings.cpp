#include "cli/settings.hpp"

#include <pwd.h>
#include <strings.h>

#include <array>
#include <cmath>

#include "cli/settings_file.hpp"
#include "model/scan.hpp"
#include "os/descriptor.hpp"
#include "os/environment.hpp"

namespace jobcard {
namespace {

std::string home() {
  if (std::string folder = variable("HOME"); !folder.empty()) return folder;
  const passwd* const user = ::getpwuid(::geteuid());
  return user != nullptr ? user->pw_dir : ".";
}

/// The XDG specification has relative paths ignored.
std::string xdg_folder(const char* name, const char* under_home) {
  const std::string folder = variable(name);
  return (folder.starts_with('/') ? folder : home() + under_home) + "/jobcard";
}

Failure set_path(std::string& path, const std::string& text) {
  if (text.empty()) return Error{"the path is empty"};
  path = text == "~" || text.starts_with("~/") ? home() + text.substr(1) : text;
  return std::nullopt;
}

Failure set_switch(bool& on, const std::string& text) {
  for (const auto& [yes, no] : {std::pair{"true", "false"}, {"yes", "no"}, {"on", "off"}, {"1", "0"}}) {
    if (::strcasecmp(text.c_str(), yes) != 0 && ::strcasecmp(text.c_str(), no) != 0) continue;
    on = ::strcasecmp(text.c_str(), yes) == 0;
    return std::nullopt;
  }
  return Error{"'" + text + "' is neither true nor false"};
}

struct Setting {
  std::string_view key;
  const char* variable;
  Failure (*set)(Settings& settings, const std::string& text);
};

constexpr auto known_settings = std::to_array<Setting>({
    {"dir", "JOBCARD_DIR",
     [](Settings& settings, const std::string& text) { return set_path(settings.dir, text); }},
    {"interval", "JOBCARD_INTERVAL",
     [](Settings& settings, const std::string& text) -> Failure {
       const auto interval_us = parse_interval(text);
       if (!interval_us) return interval_us.error();
       settings.interval_us = *interval_us;
       return std::nullopt;
     }},
    {"quiet", "JOBCARD_QUIET",
     [](Settings& settings, const std::string& text) { return set_switch(settings.quiet, text); }},
    {"probe", "JOBCARD_PROBE",
     [](Settings& settings, const std::string& text) { return set_switch(settings.probe, text); }},
    {"counters", "JOBCARD_COUNTERS",
     [](Settings& settings, const std::string& text) { return set_switch(settings.counters, text); }},
    {"slurm_timeout", "JOBCARD_SLURM_TIMEOUT",
     [](Settings& settings, const std::string& text) -> Failure {
       const auto seconds = parse_number<int>(trim(text));
       if (seconds < 1) return Error{"'" + text + "' is not a whole number of seconds"};
       settings.slurm_patience_us = *seconds * second_us;
       return std::nullopt;
     }},
    {"hardware_root", "JOBCARD_HARDWARE_ROOT",
     [](Settings& settings, const std::string& text) { return set_path(settings.hardware_root, text); }},
});

Failure set_by_key(Settings& settings, const FileEntry& entry) {
  std::string keys;
  for (const Setting& setting : known_settings) {
    if (setting.key == entry.key)
      return entry.text ? setting.set(settings, *entry.text) : Error{"it must be a single value"};
    keys.append(keys.empty() ? "" : ", ").append(setting.key);
  }
  return Error{"there is no such setting", "", "The settings are " + keys + ", outside any [table]."};
}

void load_file(Settings& settings, const std::string& path) {
  if (::access(path.c_str(), F_OK) != 0) return;
  const auto entries = read_settings_file(path);
  if (!entries) {
    settings.problems.push_back(entries.error());
    return;
  }
  settings.files.push_back(path);
  for (const FileEntry& entry : *entries) {
    if (const Failure failure = set_by_key(settings, entry)) {
      settings.problems.push_back(
          {"ignoring '" + entry.key + "' on line " + std::to_string(entry.line) + " of " + path,
           failure->what, failure->remedy});
    }
  }
}

}  // namespace

Result<std::int64_t> parse_interval(std::string_view seconds) {
  const auto value = parse_number<double>(trim(seconds));
  if (!value ||
      !(*value >= 0.01 && *value <= 3600)) {  // NOLINT(readability-simplify-boolean-expr): NaN fails too.
    return Error{"'" + std::string(seconds) + "' is not a sampling interval", "",
                 "Give seconds from 0.01 to 3600, such as 0.5."};
  }
  return std::int64_t{std::llround(*value * 1e6)};
}

Settings load_settings() {
  Settings settings;
  settings.dir = xdg_folder("XDG_DATA_HOME", "/.local/share");
  const std::string site_file = variable("JOBCARD_SITE_CONFIG");
  load_file(settings, site_file.empty() ? "/etc/jobcard/config.toml" : site_file);
  load_file(settings, xdg_folder("XDG_CONFIG_HOME", "/.config") + "/config.toml");
  for (const Setting& setting : known_settings) {
    const std::string text = variable(setting.variable);
    if (const Failure failure = text.empty() ? std::nullopt : setting.set(settings, text)) {
      settings.problems.push_back(
          {std::string("ignoring ") + setting.variable, failure->what, failure->remedy});
    }
  }
  return settings;
}

}  // namespace jobcard
