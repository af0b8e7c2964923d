#include "site/database/loader.hpp"

#include <algorithm>
#include <ranges>

#include "analysis/amounts.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"
#include "scheduler/sacct_window.hpp"
#include "wrapper/warning.hpp"

namespace jobcard::database {
namespace {

/// Ends reach slurmdbd in nearly their order, however late. The cursor is the latest that was seen, and
/// not the time of looking, so this need cover only the disorder.
constexpr std::int64_t overlap_s = 3600;
/// Of one call of sacct, so that a year's jobs burden neither slurmdbd nor us.
constexpr std::int64_t window_s = 86400;

/// Counts a try that has not yet succeeded. The next is at once, and then ever later, for three days.
constexpr const char* claim_due = R"(
UPDATE jobs SET tries = tries + 1, due = CASE WHEN tries < 12 THEN now() + (2 ^ tries - 1) * interval '1 min' END
WHERE job IN (SELECT job FROM jobs WHERE cluster = $1 AND job > $2 AND due <= now()
              ORDER BY job LIMIT 200 FOR UPDATE SKIP LOCKED)
RETURNING raw_id || '@' || extract(epoch FROM submitted)::bigint, job)";

std::string job_columns() { return names_of<AccountingRow>() + ", " + names_of<Use>(); }

std::string bind_job(Bound& bound, const Surveyed& rows) {
  const std::string places = bound.all(rows.job);
  return places + ", " + bound.all(rows.use);
}

}  // namespace

std::int64_t Loader::begin_adding() {
  database_.ask("BEGIN");
  database_.ask("INSERT INTO cursors SELECT $1, created FROM version ON CONFLICT DO NOTHING",
                {plan_.cluster});
  return parse_integer(
             database_.ask_one(
                 "SELECT extract(epoch FROM last_ended)::bigint FROM cursors WHERE cluster = $1 FOR UPDATE",
                 {plan_.cluster}))
      .value_or(0);
}

void Loader::add(const AccountedJob& job) {
  const Surveyed rows = rows_of(job.job, accounted_figures(job));
  Bound bound;
  const std::string sql = "INSERT INTO jobs (" + job_columns() + ") VALUES (" + bind_job(bound, rows) +
                          ") ON CONFLICT DO NOTHING RETURNING job";
  const std::string key = database_.ask_one(sql, bound.values);
  if (key.empty()) return;
  ++added_;
  store_parts(key, rows);
  database_.ask("CALL admit($1)", {stored_text(job.job.user)});
}

std::vector<std::string> Loader::add_named(const std::vector<std::string>& ids) {
  std::string selection;
  for (const std::string& id : ids) selection += (selection.empty() ? "--jobs=" : ",") + id;
  std::vector<AccountedJob> jobs;
  std::vector<std::string> missing = ids;
  const auto has_ended = [&](const std::string& id) {
    // A requeued job's next attempt may be waiting already.
    const auto latest = std::ranges::find_if(std::views::reverse(jobs), [&](const AccountedJob& job) {
      return (job.job.raw_id == id || job.job.id == id) && !job.job.never_started;
    });
    return latest != jobs.rend() && is_whole(*latest);
  };
  const std::int64_t deadline_us = monotonic_us() + plan_.slurm_patience_us;
  for (std::int64_t pause_us = second_us / 2; !missing.empty(); pause_us *= 2) {
    jobs.clear();
    if (const Failure failure =
            list_jobs(plan_, {selection}, [&](AccountedJob job) { jobs.push_back(std::move(job)); }))
      database_.give_up(*failure);
    std::erase_if(missing, has_ended);
    if (missing.empty() || database_.failure() || monotonic_us() >= deadline_us) break;
    wait_until(-1, 0, std::min(monotonic_us() + pause_us, deadline_us));
  }
  begin_adding();
  for (const AccountedJob& job : jobs) {
    if (!is_over(job.job)) continue;
    add(job);
    database_.ask(
        "UPDATE jobs SET due = now(), tries = 0 WHERE cluster = $1 AND raw_id = $2 AND submitted = $3",
        {plan_.cluster, job.job.raw_id, stored_date(*job.job.submit_unix_s)});
  }
  database_.ask("COMMIT");
  return missing;
}

void Loader::add_ended(Reading since_unix_s) {
  const std::int64_t now_s = unix_time_us() / second_us;
  std::int64_t from_s = std::min(std::min(begin_adding(), now_s) - overlap_s, since_unix_s.value_or(now_s));
  for (; !database_.failure(); from_s += window_s) {
    const std::int64_t to_s = std::min(from_s + window_s, now_s + 1);
    Reading last_ended_s;
    const auto take_job = [&](const AccountedJob& job) {
      if (!is_over(job.job) || *job.job.end_unix_s > to_s) return;
      add(job);
      last_ended_s = std::max(last_ended_s, job.job.end_unix_s);
    };
    std::vector<std::string> selection = window_options(from_s, to_s);
    selection.emplace_back("--allocations");
    if (const Failure failure = list_jobs(plan_, selection, take_job)) database_.give_up(*failure);
    database_.ask("UPDATE cursors SET last_ended = greatest(last_ended, $2) WHERE cluster = $1",
                  {plan_.cluster, last_ended_s ? stored_date(*last_ended_s) : ""});
    database_.ask("COMMIT");
    if (to_s > now_s) return;
    begin_adding();
  }
}

void Loader::store_parts(const std::string& key, const Surveyed& rows) {
  for (const Fields& step : rows.steps) {
    Bound bound{{key}};
    const std::string sql = "INSERT INTO steps (job, owner, " + names_of<JobSummary::Member>() +
                            ") SELECT job, owner, " + bound.all(step) + " FROM jobs WHERE job = $1";
    database_.ask(sql, bound.values);
  }
  const std::string repeated = "job, cluster, job_id, owner, account, started, ended, ";
  const std::string insert = "INSERT INTO acct_rows (" + repeated + "place, " + names_of<AcctRow>() +
                             ") SELECT " + repeated + "$2, ";
  for (std::size_t place = 0; place < rows.acct_rows.size(); ++place) {
    Bound bound{{key, std::to_string(place)}};
    const std::string sql = insert + bound.all(rows.acct_rows[place]) + " FROM jobs WHERE job = $1";
    database_.ask(sql, bound.values);
  }
}

void Loader::store(const std::string& key, const Surveyed& rows) {
  if (rows.put_off) {
    database_.ask("UPDATE jobs SET tries = tries - 1, due = now() WHERE job = $1", {key});
    return;
  }
  const bool recorded = record_of<Use>(rows.use).recorded;
  ++read_;
  recorded_ += recorded ? 1 : 0;
  // A recording's figures stay when it has been removed, or cannot be read any more.
  Bound bound{{key}};
  const std::string sql = "UPDATE jobs SET (" + job_columns() + ") = (" + bind_job(bound, rows) +
                          ") WHERE job = $1" + (recorded ? "" : " AND NOT recorded") + " RETURNING job";
  if (!database_.ask(sql, bound.values).empty()) {
    database_.ask("WITH gone AS (DELETE FROM steps WHERE job = $1) DELETE FROM acct_rows WHERE job = $1",
                  {key});
    store_parts(key, rows);
  }
  if (rows.problem.empty()) {
    database_.ask(
        "UPDATE jobs SET problem = NULL, tries = 0, due = CASE WHEN now() < ended + $2 THEN ended + $2 END "
        "WHERE job = $1",
        {key, std::to_string(settling_s) + " s"});
  } else {
    const std::string id = database_.ask_one("UPDATE jobs SET problem = $2 WHERE job = $1 RETURNING job_id",
                                             {key, rows.problem});
    if (!id.empty()) warn("job " + id + ": " + rows.problem);
  }
}

void Loader::read_due() {
  for (std::int64_t last_key = 0;;) {
    database_.ask("BEGIN");
    std::map<std::string, std::string> keys;
    std::vector<std::string> attempts;
    for (const Fields& row : database_.ask(claim_due, {plan_.cluster, std::to_string(last_key)})) {
      attempts.push_back(row.at(0));
      keys[row.at(0)] = row.at(1);
      last_key = std::max(last_key, parse_integer(row.at(1)).value_or(0));
    }
    if (attempts.empty()) break;
    const auto surveyed = survey(plan_, attempts);
    if (!surveyed) return database_.give_up(surveyed.error());
    for (const Surveyed& rows : *surveyed) store(keys.at(rows.attempt), rows);
    database_.ask("COMMIT");
  }
  database_.ask("COMMIT");
}

std::string Loader::tally() const {
  return "Added " + format_quantity(as_figure(added_), "job", "jobs") + " of " + plan_.cluster + ". Read " +
         std::to_string(read_) + ", of which " + std::to_string(recorded_) + " had a recording.\n";
}

}  // namespace jobcard::database
