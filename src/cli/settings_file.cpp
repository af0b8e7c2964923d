#include "cli/settings_file.hpp"

#include <toml++/toml.h>

#include "model/formatted.hpp"

namespace jobcard {
namespace {

std::optional<std::string> text_of(const toml::node& node) {
  if (node.is_boolean()) return node.value_or(false) ? "true" : "false";
  if (node.is_number()) return formatted("{}", node.value_or(0.0));
  if (!node.is_array()) return node.value<std::string>();
  std::string items;
  for (const toml::node& item : *node.as_array()) items += item.value_or(std::string("?")) + ",";
  return items;
}

void add_entries(std::vector<FileEntry>& entries, const toml::table& table, std::string_view prefix) {
  for (const auto& [key, node] : table) {
    if (!prefix.empty() || key != "thresholds" || !node.is_table())
      entries.push_back(
          {std::string(prefix).append(key.str()), text_of(node), key.source().begin.line, node.is_array()});
  }
}

}  // namespace

Result<std::vector<FileEntry>> read_settings_file(const std::string& path) {
  try {
    std::vector<FileEntry> entries;
    const toml::table file = toml::parse_file(path);
    add_entries(entries, file, "");
    if (const toml::table* thresholds = file["thresholds"].as_table())
      add_entries(entries, *thresholds, thresholds_prefix);
    return entries;
  } catch (const toml::parse_error& error) {
    return Error{"ignoring " + path, formatted("line {}: {}", error.source().begin.line, error.description()),
                 "Write TOML, such as interval = 0.5 or dir = \"/scratch/me\", and save it as UTF-8."};
  }
}

}  // namespace jobcard
