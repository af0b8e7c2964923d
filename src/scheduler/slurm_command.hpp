#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace jobcard {

/// Runs sacct, sstat, squeue, sinfo or scontrol, without the variables that change their output.
/// It fails if the command stays silent for `patience_us`; the error's `cause` is the command's own.
/// `inherits` chooses the variables for any other command.
Failure ask_slurm(std::vector<std::string> arguments, std::int64_t patience_us,
                  const std::function<void(std::string_view line)>& take_line,
                  const std::function<bool(std::string_view)>& inherits = {});

/// A field separator that no job name will hold, even by design: it differs at each call.
std::string make_separator();

}  // namespace jobcard
