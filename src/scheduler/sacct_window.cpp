#include "scheduler/sacct_window.hpp"

#include <map>
#include <set>
#include <utility>

#include "model/time_text.hpp"

namespace jobcard {
namespace {

using Attempts = std::map<std::pair<std::string, Reading>, AccountedJob>;

Attempts::key_type attempt_of(const AccountingRow& job) { return {job.raw_id, job.submit_unix_s}; }

bool ran_across(const AccountingRow& job, Reading unix_s) {
  return unix_s && job.start_unix_s && job.start_unix_s <= unix_s &&
         (!job.end_unix_s || job.end_unix_s >= unix_s);
}

Result<Attempts> ask_jobs_across(const std::set<Reading>& ends_unix_s, const std::string& whose,
                                 std::int64_t patience_us) {
  constexpr std::size_t longest_argument_bytes = 100'000;  // Linux takes 128 KiB.
  const auto ignore = [](const Error&) {};
  std::vector<std::string> lists;
  for (const Reading end_unix_s : ends_unix_s) {
    if (!end_unix_s) continue;
    std::vector<std::string> selection = window_options(*end_unix_s - 1, *end_unix_s + 1);
    selection.insert(selection.end(), {whose, "--allocations"});
    const auto note = [&](const AccountedJob& job) {
      if (!ran_across(job.job, end_unix_s)) return;
      const bool is_full = lists.empty() || lists.back().size() > longest_argument_bytes;
      (is_full ? lists.emplace_back("--jobs=") : lists.back().append(",")).append(job.job.raw_id);
    };
    if (const Failure failure = ask_accounting(selection, patience_us, note, ignore)) return *failure;
  }
  Attempts whole;
  const auto keep = [&](AccountedJob job) { whole[attempt_of(job.job)] = std::move(job); };
  for (const std::string& list : lists) {
    if (const Failure failure = ask_accounting({whose, list}, patience_us, keep, ignore)) return *failure;
  }
  return whole;
}

}  // namespace

std::vector<std::string> window_options(std::int64_t since_unix_s, Reading until_unix_s) {
  const auto local = [](std::int64_t unix_s) { return format_time(unix_s * second_us, "%Y-%m-%dT%H:%M:%S"); };
  return {"--starttime=" + local(since_unix_s), "--endtime=" + (until_unix_s ? local(*until_unix_s) : "now")};
}

Failure ask_window(std::int64_t since_unix_s, Reading until_unix_s, const std::string& whose,
                   std::int64_t patience_us, const DumpReader::TakeJob& take_job,
                   const DumpReader::TakeProblem& take_problem) {
  Result<Attempts> whole = Attempts{};
  bool has_asked = false;
  const auto take_whole_job = [&](AccountedJob job) {
    if (ran_across(job.job, since_unix_s) || ran_across(job.job, until_unix_s)) {
      if (!std::exchange(has_asked, true))
        whole = ask_jobs_across({since_unix_s, until_unix_s}, whose, patience_us);
      if (!whole) return;
      if (auto found = whole->extract(attempt_of(job.job))) job = std::move(found.mapped());
    }
    take_job(std::move(job));
  };
  std::vector<std::string> selection = window_options(since_unix_s, until_unix_s);
  selection.push_back(whose);
  const Failure failure = ask_accounting(selection, patience_us, take_whole_job, take_problem);
  return whole ? failure : whole.error();
}

}  // namespace jobcard
