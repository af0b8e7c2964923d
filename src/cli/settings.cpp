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

Failure set_threshold(double& threshold, const std::string& text) {
  const auto value = parse_number<double>(trim(text));
  if (!value || !std::isfinite(*value) || *value < 0)
    return Error{"'" + text + "' is not a number from 0 up", "",
                 "Give it without a unit, such as 30 or 0.5."};
  threshold = *value;
  return std::nullopt;
}

/// Adds to those that are silenced already. An unknown id spoils none of the others.
Failure silence(Policy& policy, std::string_view ids) {
  Failure failure;
  while (!ids.empty()) {
    const std::string_view id = trim(take_until(ids, ','));
    if (const auto rule = find_rule(id)) {
      policy.silenced.push_back((*rule)->id);
    } else if (!id.empty()) {
      failure = rule.error();
    }
  }
  return failure;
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
    {"silence", "JOBCARD_SILENCE",
     [](Settings& settings, const std::string& text) { return silence(settings.policy, text); }},
    {"hardware_root", "JOBCARD_HARDWARE_ROOT",
     [](Settings& settings, const std::string& text) { return set_path(settings.hardware_root, text); }},
    {"database", "JOBCARD_DATABASE",
     [](Settings& settings, const std::string& text) -> Failure {
       settings.database = text == "off" ? "" : text;
       return std::nullopt;
     }},
});

Failure set_by_key(Settings& settings, const FileEntry& entry) {
  const Failure misshapen = entry.text && (!entry.is_list || entry.key == "silence")
                                ? Failure()
                                : Error{"it must be a single value"};
  for (const Threshold& threshold : all_thresholds()) {
    if (entry.key == threshold.key) return Error{"it belongs under [thresholds]"};
    if (entry.key == std::string(thresholds_prefix).append(threshold.key))
      return misshapen ? misshapen : set_threshold(settings.policy.limits.*threshold.value, *entry.text);
  }
  std::string keys;
  for (const Setting& setting : known_settings) {
    if (setting.key == entry.key) return misshapen ? misshapen : setting.set(settings, *entry.text);
    keys.append(keys.empty() ? "" : ", ").append(setting.key);
  }
  return Error{"there is no such setting", "",
               "The settings are " + keys +
                   ", outside any [table]. 'jobcard explain FINDING' names those under [thresholds]."};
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
  const auto take_variable = [&](const std::string& name, const auto& set) {
    const std::string text = variable(name);
    if (const Failure failure = text.empty() ? std::nullopt : set(text))
      settings.problems.push_back({"ignoring " + name, failure->what, failure->remedy});
  };
  for (const Setting& setting : known_settings)
    take_variable(setting.variable, [&](const std::string& text) { return setting.set(settings, text); });
  for (const Threshold& threshold : all_thresholds()) {
    take_variable("JOBCARD_" + upper_case(threshold.key), [&](const std::string& text) {
      return set_threshold(settings.policy.limits.*threshold.value, text);
    });
  }
  return settings;
}

Failure apply(const JudgingOptions& options, Policy& policy) {
  if (const Failure failure =
          options.after_s ? set_threshold(policy.limits.judge_after_s, *options.after_s) : std::nullopt)
    return Error{"--judge-after", failure->what, failure->remedy};
  for (const std::string& ids : options.silence) {
    if (const Failure failure = silence(policy, ids))
      return Error{"--silence", failure->what, failure->remedy};
  }
  return std::nullopt;
}

}  // namespace jobcard
