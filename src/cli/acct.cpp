#include "cli/acct.hpp"

#include "cli/output.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/whole_file.hpp"
#include "recording/store.hpp"
#include "scheduler/job_filter.hpp"
#include "scheduler/values.hpp"
#include "views/acct.hpp"

namespace jobcard {
namespace {

Result<AcctQuery::Target> parse_target(std::string_view text) {
  std::string_view step = text;
  const std::string_view id = take_until(step, '.');
  const bool is_script = step == script_step || step == "batch";
  const bool names_job = is_job_id(id) && id.find_first_not_of("0123456789_+") == std::string_view::npos &&
                         (id == text || is_script || parse_number<unsigned>(step));
  if (!names_job && !start_of_run_id(text))
    return Error{"-j", "'" + std::string(text) + "' is not a job, a step or a run",
                 "Write 461334, 461334.0 or 461334.sb, and join several with commas."};
  return AcctQuery::Target{std::string(id), std::string(is_script ? script_step : step)};
}

Failure read_moment(Reading& unix_us, const char* flag, const Text& text, const char* time_of_day) {
  if (!text) return std::nullopt;
  const std::int64_t now_s = unix_time_us() / second_us;
  const auto on_day = parse_moment(*text + time_of_day, now_s);
  const auto unix_s = on_day ? on_day : parse_moment(*text, now_s);
  if (!unix_s) return Error{flag, unix_s.error().what, unix_s.error().remedy};
  unix_us = *unix_s * second_us;
  return std::nullopt;
}

}  // namespace

Result<AcctQuery> make_acct_query(const AcctOptions& options, const Settings& settings) {
  AcctQuery query{settings.dir};
  query.name_pattern = options.name.value_or("");
  query.users = options.users.value_or("");
  query.accounts = options.accounts.value_or("");
  query.clusters = options.clusters.value_or("");
  const std::string jobs = options.jobs ? *options.jobs + "," : "";
  for (std::string_view rest = jobs; !rest.empty();) {
    auto target = parse_target(trim(take_until(rest, ',')));
    if (!target) return target.error();
    query.targets.push_back(std::move(*target));
  }
  for (const Failure& failure : {read_moment(query.since_unix_us, "-s", options.since, "T00:00:00"),
                                 read_moment(query.until_unix_us, "-e", options.until, "T23:59:60")}) {
    if (failure) return *failure;
  }
  if (query.until_unix_us && query.until_unix_us < query.since_unix_us)
    return Error{"no job can match", "-e is earlier than -s", "Swap them."};
  if (const std::string count = options.count.value_or(options.jobs ? "all" : "20"); count != "all") {
    query.most_jobs = parse_integer(count);
    if (query.most_jobs < Reading(1))
      return Error{"-n", "'" + count + "' is not a number of jobs",
                   "Give a whole number from 1 up, or 'all'."};
  }
  if (options.by_node) query.rows = AcctRows::nodes;
  if (options.loops) query.rows = AcctRows::loops;
  return query;
}

int print_acct(const AcctOptions& options, const AcctQuery& query, const AcctSearch& search) {
  WholeFile file(options.csv_file.value_or("-"));
  if (file.failure()) return fail(*file.failure());
  int search_status = 0;
  AcctView view(query.rows, options.csv_file.has_value(), [&](std::string_view text) { file.write(text); });
  search(
      query, [&](const AcctJob& job, const AcctRow& row) { view.add(job, row); },
      [&](const Error& problem) { search_status = fail(problem); });
  view.finish();
  const Failure failure = file.finish();
  return failure ? fail(*failure) : search_status;
}

int acct_command(const AcctOptions& options, char* const* words) {
  const bool needs_database = options.by || options.accounts || options.clusters;
  const bool needs_files = options.by_node || options.loops;
  if (needs_database || (!needs_files && !load_settings().database.empty()))
    return acct_with_database_command(options, words);
  const auto query = make_acct_query(options, load_settings_aloud());
  return query ? print_acct(options, *query, search_recordings) : fail(query.error(), usage_status);
}

}  // namespace jobcard
