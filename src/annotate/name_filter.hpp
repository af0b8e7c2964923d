#pragma once

#include <regex.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.hpp"

namespace jobcard {

/// A list of names, `match(...)`, `startswith(...)` and `regex(...)`.
class NameFilter {
 public:
  static Result<NameFilter> parse(std::string_view text);

  [[nodiscard]] bool is_empty() const { return names_.empty() && prefixes_.empty() && patterns_.empty(); }
  [[nodiscard]] bool matches(std::string_view name) const;

 private:
  Failure add(const std::string& function, const std::string& argument);

  std::vector<std::string> names_;
  std::vector<std::string> prefixes_;
  std::vector<std::shared_ptr<regex_t>> patterns_;
};

}  // namespace jobcard
