// The commands of libexec/jobcard/jobcard-database, the only program that loads libpq.

#include <unistd.h>

#include <cerrno>

#include "cli/acct.hpp"
#include "cli/output.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/whole_file.hpp"
#include "scheduler/job_filter.hpp"
#include "scheduler/slurm_command.hpp"
#include "scheduler/values.hpp"
#include "site/database/loader.hpp"
#include "site/database/queries.hpp"
#include "site/database/schema.hpp"

namespace jobcard {
namespace {

using database::Connection;

/// One loader may wait for another's batch, and a migration may rewrite a table.
constexpr std::int64_t writer_patience_us = hour_us;

int fail_without_database() {
  return fail({"this needs the site's database, and none is set", "",
               "An administrator can add database = \"dbname=jobcard\" to /etc/jobcard/config.toml."});
}

int print_ranking(const AcctOptions& options, AcctQuery query, const std::string& setting) {
  if (!query.since_unix_us)
    query.since_unix_us = query.until_unix_us.value_or(unix_time_us()) - 30 * (24 * hour_us);
  const auto rows = database::rank(setting, query, *options.by, options.sort.value_or("cores"));
  if (!rows) return fail(rows.error());
  WholeFile file(options.csv_file.value_or("-"));
  file.write(options.csv_file ? ranking_csv(*rows, *options.by)
                              : ranking_text(*rows, *options.by, *query.since_unix_us, query.until_unix_us));
  const Failure failure = file.finish();
  return failure ? fail(*failure) : 0;
}

int init(const DatabaseOptions& options, const Settings& settings) {
  Connection database(settings.database, writer_patience_us);
  const std::string state = migrate(database, options.support_role.value_or(""));
  return database.failure() ? fail(*database.failure()) : print(state);
}

Result<std::string> ask_cluster(std::int64_t patience_us) {
  std::string cluster;
  const Failure failure = ask_slurm({"scontrol", "show", "config"}, patience_us, [&](std::string_view line) {
    if (trim(take_until(line, '=')) == "ClusterName") cluster = trim(line);
  });
  if (failure) return *failure;
  if (cluster.empty()) return Error{"'scontrol show config' names no cluster"};
  return cluster;
}

int load(const DatabaseOptions& options, const Settings& settings) {
  for (const std::string& id : options.jobs) {
    if (!is_job_id(id) || id.find_first_not_of("0123456789_+") != std::string::npos)
      return fail({"'" + id + "' is not a job", "", "Write 461334, 461334_2 or 461334+1."}, usage_status);
  }
  const auto since_s = parse_moment(options.since.value_or("0s"), unix_time_us() / second_us);
  if (!since_s) return fail({"--since", since_s.error().what, since_s.error().remedy}, usage_status);
  // sacct prints local times, of which an hour comes twice each year.
  ::setenv("TZ", "UTC0", 1);
  ::tzset();

  Connection database(settings.database, writer_patience_us);
  require_schema(database);
  if (database.failure()) return fail(*database.failure());
  const auto cluster = ask_cluster(settings.slurm_patience_us);
  if (!cluster) return fail(cluster.error());
  database::Loader loader(database, {*cluster, settings.slurm_patience_us, options.patience_s * second_us});
  const std::vector<std::string> missing = loader.add_named(options.jobs);
  loader.add_ended(*since_s);
  loader.read_due();
  if (database.failure()) return fail(*database.failure());
  int status = print(loader.tally());
  for (const std::string& id : missing) {
    status = fail({"job " + id + " is not loaded", "accounting does not say that it has run and ended",
                   "Any later 'jobcard database load' adds it once it has."});
  }
  return status;
}

/// Where the user's own `jobcard report` looks, without the variables of a shell.
Result<std::string> find_own_store() {
  const std::string home = variable("HOME");
  const int reason = ::access(home.c_str(), X_OK) == 0 ? 0 : errno;
  std::string store = load_settings().dir;
  // A home that is not mounted must not pass for one without recordings.
  if (reason != 0 && store.starts_with(home)) return Error{"cannot enter " + home, describe_errno(reason)};
  return store;
}

}  // namespace

int acct_with_database_command(const AcctOptions& options, char* const* /*words*/) {
  const Settings settings = load_settings_aloud();
  const auto query = make_acct_query(options, settings);
  if (!query) return fail(query.error(), usage_status);
  if (settings.database.empty()) return fail_without_database();
  if (options.by) return print_ranking(options, *query, settings.database);
  return print_acct(options, *query, std::bind_front(database::search_site, settings.database));
}

int database_command(const DatabaseOptions& options, char* const* /*words*/) {
  if (options.action == "survey") {
    const Failure failure = database::print_survey(
        {options.cluster, options.slurm_patience_s * second_us, options.patience_s * second_us}, options.jobs,
        find_own_store);
    return failure ? fail(*failure) : 0;
  }
  const Settings settings = load_settings_aloud();
  if (settings.database.empty()) return fail_without_database();
  return options.action == "init" ? init(options, settings) : load(options, settings);
}

}  // namespace jobcard
