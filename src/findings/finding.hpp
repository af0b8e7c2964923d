#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jobcard {

/// What the job held and could have freed.
struct Cost {
  double core_s = 0;
  double gpu_s = 0;
  double memory_gib_s = 0;
};

struct Finding {
  std::string evidence;              ///< Whole sentences, in the job's own figures.
  std::string advice;                ///< Whole sentences. The last ends in a colon if there is a `paste`.
  std::vector<std::string> paste{};  ///< Lines for the job script or the shell.
  Cost cost{};
  std::vector<std::int64_t> ranks{};  ///< Those to blame, ascending.
  std::string_view id{};              ///< `diagnose` fills it in.
};

}  // namespace jobcard
