#pragma once
// One strict parser for each type of value that Slurm prints. What it cannot read is unknown.

#include <string_view>

#include "model/units.hpp"

namespace jobcard {

/// [D-][HH:]MM:SS[.mmm], in microseconds.
Reading parse_slurm_duration(std::string_view text);

/// A number, perhaps with decimals and K to P, in powers of 1024. Without a suffix it counts `unit_bytes`.
Reading parse_slurm_size(std::string_view text, std::int64_t unit_bytes = 1);

/// YYYY-MM-DD[THH:MM[:SS]] in local time, or seconds since 1970.
Reading parse_slurm_time(std::string_view text);

/// The words that stand where there is no value: UNLIMITED, None, Unknown and the like.
bool stands_for_nothing(std::string_view text);

/// How many tasks a row stands for: 39 for "410300_[3-40,45%2]", and 1 without brackets.
Reading count_array_tasks(std::string_view id);

bool is_job_id(std::string_view text);

}  // namespace jobcard
