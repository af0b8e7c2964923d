#pragma once

#include <string_view>

#include "scheduler/accounting.hpp"

namespace jobcard {

/// How to read one column of sacct or sstat.
struct Column {
  enum class Shape : std::uint8_t {
    word,
    list,  ///< May hold commas.
    text,  ///< May hold anything, unescaped.
  };

  std::string_view name;
  Shape shape;
  /// False if `value` is not of the column's type.
  bool (*read)(AccountingRow& row, std::string_view value);
};

/// By its heading in any letter case. One that we have no use for takes any word.
const Column& find_column(std::string_view heading);

/// The name of our own step. `srun jobcard run` gets the same, so the name alone does not tell them apart.
inline constexpr std::string_view own_step_name = "jobcard";
/// What follows jobcard's path on the command line of its own step.
inline constexpr std::string_view collect_command = "collect";

}  // namespace jobcard
