#pragma once
// What every format writes with.

#include <optional>
#include <string>

#include "os/whole_file.hpp"
#include "views/progress.hpp"

namespace jobcard {

/// Appends `stored / per_unit` without rounding. `per_unit` is a power of ten.
void append_scaled(std::string& text, std::int64_t stored, std::int64_t per_unit = 1);

/// Passes `text` on, and empties it, once it is worth a system call.
void write_if_full(WholeFile& file, std::string& text);

/// Progress through one pass over the job.
class Percentage {
 public:
  Percentage(const std::string& doing, bool shown);
  /// `done` may be broken, as 2.5 of 4 files.
  void reach(double done, std::size_t of);

 private:
  std::optional<Progress> progress_;
  int percent_ = 0;
};

}  // namespace jobcard
