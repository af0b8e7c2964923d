#pragma once

#include <string_view>

#include "cli/settings.hpp"

namespace jobcard {

/// Says what is wrong on stderr, and returns `status`.
int fail(const Error& error, int status = 1);

/// Writes to stdout, and returns the exit status: a full disk must not pass for a whole report.
int print(std::string_view text);

/// The settings, after a warning for each that had to be ignored.
Settings load_settings_aloud();

}  // namespace jobcard
