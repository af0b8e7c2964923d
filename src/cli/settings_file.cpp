#include "cli/settings_file.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

namespace jobcard {
namespace {

std::optional<std::string> text_of(const toml::node& node) {
  if (node.is_boolean()) return node.value_or(false) ? "true" : "false";
  if (node.is_number()) return fmt::format("{}", node.value_or(0.0));
  return node.value<std::string>();
}

}  // namespace

Result<std::vector<FileEntry>> read_settings_file(const std::string& path) {
  try {
    std::vector<FileEntry> entries;
    for (const auto& [key, node] : toml::parse_file(path)) {
      entries.push_back({std::string(key.str()), text_of(node), key.source().begin.line});
    }
    return entries;
  } catch (const toml::parse_error& error) {
    return Error{"ignoring " + path,
                 fmt::format("line {}: {}", error.source().begin.line, error.description()),
                 "Write TOML, such as interval = 0.5 or dir = \"/scratch/me\", and save it as UTF-8."};
  }
}

}  // namespace jobcard
