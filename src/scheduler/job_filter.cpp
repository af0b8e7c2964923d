#include "scheduler/job_filter.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "model/scan.hpp"
#include "scheduler/values.hpp"

namespace jobcard {

bool JobFilter::admits(const AccountingRow& job) const {
  const Reading from_s = job.start_unix_s ? job.start_unix_s : job.submit_unix_s;
  if (since_unix_s && job.end_unix_s && job.end_unix_s < since_unix_s) return false;
  if (until_unix_s && from_s > until_unix_s) return false;
  if (!users.empty() && !list_contains(users, job.user)) return false;
  if (!states.empty() && std::ranges::find(states, job.state) == states.end()) return false;
  return name_pattern.empty() || name_pattern == job.name ||
         ::fnmatch(name_pattern.c_str(), job.name.c_str(), 0) == 0;
}

std::string_view JobFilter::missing_column(const AccountingRow& job) const {
  const bool has_times = job.start_unix_s || job.submit_unix_s || job.end_unix_s || job.never_started;
  if ((since_unix_s || until_unix_s) && !has_times) return "Start or End";
  if (!users.empty() && job.user.empty()) return "User";
  return !states.empty() && job.state.empty() ? "State" : "";
}

Reading parse_span_s(std::string_view text) {
  constexpr auto units = std::to_array<std::pair<std::string_view, std::int64_t>>({{"SECONDS", 1},
                                                                                   {"MINUTES", 60},
                                                                                   {"HOURS", 3600},
                                                                                   {"DAYS", 86400},
                                                                                   {"WEEKS", 7 * 86400},
                                                                                   {"MONTHS", 30 * 86400},
                                                                                   {"YEARS", 365 * 86400}});
  text = trim(text);
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = parse_number<int>(text.substr(0, digits));
  const std::string unit = upper_case(trim(text.substr(digits)));
  for (const auto& [name, unit_s] : units) {
    if (count && !unit.empty() && name.starts_with(unit)) return *count * unit_s;
  }
  return std::nullopt;
}

Result<std::int64_t> parse_moment(std::string_view text, std::int64_t now_unix_s) {
  text = trim(text);
  if (const Reading unix_s = parse_slurm_time(text)) return *unix_s;
  if (text.starts_with("now-")) text.remove_prefix(4);
  if (const Reading span_s = parse_span_s(text)) return std::max<std::int64_t>(now_unix_s - *span_s, 86400);
  return Error{"'" + std::string(text) + "' is neither a date nor a span", "",
               "Write 2024-04-05, 2024-04-05T13:00, 3hours or 30days."};
}

Result<std::vector<std::string>> parse_states(std::string_view text) {
  constexpr auto known =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"BF", "BOOT_FAIL"},
                                                                    {"CA", "CANCELLED"},
                                                                    {"CD", "COMPLETED"},
                                                                    {"DL", "DEADLINE"},
                                                                    {"F", "FAILED"},
                                                                    {"NF", "NODE_FAIL"},
                                                                    {"OOM", "OUT_OF_MEMORY"},
                                                                    {"PD", "PENDING"},
                                                                    {"PR", "PREEMPTED"},
                                                                    {"R", "RUNNING"},
                                                                    {"RQ", "REQUEUED"},
                                                                    {"RS", "RESIZING"},
                                                                    {"RV", "REVOKED"},
                                                                    {"S", "SUSPENDED"},
                                                                    {"TO", "TIMEOUT"}});
  std::vector<std::string> states;
  while (!text.empty()) {
    const std::string word = upper_case(trim(take_until(text, ',')));
    const auto* const found = std::ranges::find_if(
        known, [&](const auto& state) { return word == state.first || word == state.second; });
    if (found == known.end()) {
      return Error{
          "'" + word + "' is not a job's state", "",
          "Use completed, failed, cancelled, timeout, oom, running, pending, or another of Slurm's."};
    }
    states.emplace_back(found->second);
  }
  return states;
}

}  // namespace jobcard
