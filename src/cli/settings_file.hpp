#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace jobcard {

struct FileEntry {
  std::string key;
  std::optional<std::string> text;  ///< As a variable would hold it. Nothing for a table or list.
  std::size_t line;
};

/// The top-level entries of a TOML file.
Result<std::vector<FileEntry>> read_settings_file(const std::string& path);

}  // namespace jobcard
