#pragma once
// What all stand-ins share: going by the name they were called by, and reading that tool's flags.

#include <map>
#include <span>
#include <string_view>

#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace jobcard {

struct Call {
  std::string tool;
  std::map<std::string, std::string, std::less<>> flags{};  ///< By their last spelling: "--job-id".
  std::vector<std::string> words{};                         ///< All else.

  [[nodiscard]] bool has(std::string_view flag) const { return flags.contains(flag); }
  [[nodiscard]] Text get(std::string_view flag) const;

  /// These say so, and return the exit status.
  [[nodiscard]] int mistake(const std::string& what, int status = usage_status) const;
  [[nodiscard]] int refuse(const std::string& word, int status = usage_status) const;
};

struct StandIn {
  std::string_view names;  ///< With commas.
  /// With blanks, each as "-r", "--start" or "-j,--job-id=" if it has a value. All others are refused.
  /// If there are none, all arguments are words.
  std::string_view flags;
  bool takes_words;
  std::string_view usage;  ///< Follows the name.
  int (*carry_out)(const Call& call);
};

int carry_out_stand_in(std::span<char*> arguments, std::initializer_list<const StandIn*> stand_ins);

/// Replaces this program. Returns only the status of a failure.
int become(const std::vector<std::string>& command);

/// Where Omnistat's variables say that recordings go. Empty if they are not set.
std::string omnistat_store();

extern const StandIn eacct, ear_job_analytics, erun, omnistat_annotate, omnistat_query, omnistat_usermode,
    seff, slurm, zerosum;

}  // namespace jobcard
