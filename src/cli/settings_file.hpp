#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace jobcard {

inline constexpr std::string_view thresholds_prefix = "thresholds.";

struct FileEntry {
  std::string key;
  std::optional<std::string> text;  ///< As a variable would hold it. A list has commas. Nothing for a table.
  std::size_t line;
  bool is_list;
};

/// The top-level entries of a TOML file, and those of its [thresholds] as `thresholds.KEY`.
Result<std::vector<FileEntry>> read_settings_file(const std::string& path);

}  // namespace jobcard
