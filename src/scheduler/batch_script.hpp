#pragma once
// Submitting a script so that it runs under jobcard, without changing the user's file.

#include <optional>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace jobcard {

/// sbatch's arguments, taken apart.
struct Submission {
  std::vector<std::string> options;
  std::optional<std::string> script;  ///< Its path. Without one or `wrap`, it comes on stdin.
  std::optional<std::string> wrap;
  std::vector<std::string> arguments;
};
Submission parse_submission(const std::vector<std::string>& words);

/// A script with the same #SBATCH lines that runs `jobcard batch` on itself, and ends in the original.
/// On a node that lacks jobcard it runs the original all the same.
Result<std::string> wrap_script(std::string_view script, std::string default_name, const std::string& jobcard,
                                const std::vector<std::string>& options);

/// The original, out of what `wrap_script` made.
std::string_view unwrap_script(std::string_view wrapped);

/// The words of a script's #! line: the program, and at most one argument.
std::vector<std::string> interpreter_of(std::string_view script);

}  // namespace jobcard
