#pragma once

#include <string>
#include <vector>

#include "scheduler/accounting.hpp"

namespace jobcard {

/// Chooses jobs once their steps have joined them, so that a filter changes no figure.
struct JobFilter {
  Reading since_unix_s;
  Reading until_unix_s;
  std::string users;  ///< Names joined by commas.
  std::vector<std::string> states;
  std::string name_pattern;  ///< As a shell matches files.

  [[nodiscard]] bool admits(const AccountingRow& job) const;
  /// A column that the filter needs and the row lacks, or nothing.
  [[nodiscard]] std::string_view missing_column(const AccountingRow& job) const;
};

/// A whole number and a unit, which may be cut short: 90s, 30min, 3hours.
Reading parse_span_s(std::string_view text);

/// A date with or without a time, or how long ago: 30min, 3hours, 1day, 2weeks. Gives seconds since 1970.
Result<std::int64_t> parse_moment(std::string_view text, std::int64_t now_unix_s);

/// Slurm's states or their short codes, joined by commas, in any letter case.
Result<std::vector<std::string>> parse_states(std::string_view text);

}  // namespace jobcard
