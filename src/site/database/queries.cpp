#include "site/database/queries.hpp"

#include <algorithm>
#include <deque>

#include "inquiry/job_files.hpp"
#include "model/scan.hpp"
#include "site/database/schema.hpp"

namespace jobcard::database {
namespace {

constexpr std::int64_t patience_us = 120 * second_us;

/// Under row security only leakproof operators reach an index: comparisons of text and times, but not LIKE.
struct Conditions {
  std::string sql = " WHERE true";
  Bound bound{};

  void add(const std::string& test, const std::string& value) { sql += " AND " + test + " " + bound(value); }
  void add_time(const std::string& test, Reading unix_us) {
    if (unix_us) add(test, stored_date(*unix_us / second_us));
  }

  void add_whose(const AcctQuery& query) {
    for (const auto& [column, names] :
         {std::pair{"owner", &query.users}, {"account", &query.accounts}, {"cluster", &query.clusters}}) {
      if (!names->empty())
        sql += std::string(" AND ") + column + " IN (" + bound.all(split(stored_text(*names), ',')) + ")";
    }
  }

  void add_targets(const AcctQuery& query) {
    Fields ids;
    for (const AcctQuery::Target& target : query.targets) ids.push_back(target.id);
    const std::string places = bound.all(ids);
    if (!ids.empty()) sql += " AND (job_id IN (" + places + ") OR family IN (" + places + "))";
  }

  /// Lets all pass that the pattern matches, and perhaps more.
  void add_pattern(const std::string& pattern) {
    const std::string start = pattern.substr(0, pattern.find_first_of("*?[\\"));
    if (pattern.empty()) return;
    if (start == pattern) return add("application =", pattern);
    if (!start.empty()) {
      add("application >=", start);
      add("application <", start + "\U0010FFFF");
    }
    std::string like = pattern.substr(0, pattern.find_first_of("[\\")) + "%";
    std::ranges::replace_if(like, [](char letter) { return letter == '*' || letter == '?'; }, '%');
    if (like.find_first_not_of('%', start.size()) != std::string::npos) add("application LIKE", like);
  }
};

/// Lists the database's jobs and the store's together, newest first.
class Merger {
 public:
  Merger(const AcctQuery& query, const TakeJobRow& take_row, const TakeProblem& take_problem)
      : query_(query), take_row_(take_row), take_problem_(take_problem), missing_(query.targets) {}

  void run(Connection& database) {
    read_own(database.failure().has_value());
    read_database(database);
    list_own_since(std::nullopt);
    if (const Failure& failure = database.failure())
      return take_problem_({"jobs are missing, unless you have their recordings: " + failure->what,
                            failure->cause, failure->remedy});
    const bool has_other_filter =
        !(query_.name_pattern + query_.users + query_.accounts + query_.clusters).empty() ||
        query_.since_unix_us || query_.until_unix_us || is_full();
    if (has_other_filter) return;
    for (const AcctQuery::Target& target : missing_) {
      take_problem_({"job " + target.id + (target.step.empty() ? "" : "." + target.step) +
                         " has no recording in " + query_.store +
                         ", and no row that you may see in the site's database",
                     "", "A job is loaded some minutes after its end."});
    }
  }

 private:
  struct OwnJob {
    AcctJob job;
    std::vector<AcctRow> rows{};
  };

  [[nodiscard]] bool is_full() const { return listed_ >= query_.most_jobs.value_or(INT64_MAX); }

  void read_own(bool is_all) {
    if (!query_.accounts.empty() || !query_.clusters.empty()) return;
    AcctQuery query = query_;
    query.misses_targets = is_all;
    const auto keep = [&](const AcctJob& job, const AcctRow& row) {
      if (own_.empty() || own_.back().job.id != job.id) own_.push_back({job});
      own_.back().rows.push_back(row);
      own_starts_[{job.id, job.user}].push_back(row.start_unix_us);
    };
    search_recordings(query, keep, take_problem_);
  }

  void read_database(Connection& database) {
    Conditions where;
    where.add_whose(query_);
    where.add_targets(query_);
    where.add_pattern(stored_text(query_.name_pattern));
    where.add_time("started >=", query_.since_unix_us);
    where.add_time("ended <=", query_.until_unix_us);
    where.add_time("started <=", query_.until_unix_us);  // It follows, and has the index.
    // At the default cost, a few users' rare rows are sought by going through everyone's in their order.
    database.ask("BEGIN READ ONLY; SET LOCAL random_page_cost = 1.1");
    database.ask(
        "DECLARE found NO SCROLL CURSOR FOR SELECT job, job_id, owner, extract(epoch FROM started)::bigint, "
        "extract(epoch FROM ended)::bigint, " +
            names_of<AcctRow>() + " FROM acct_rows" + where.sql + " ORDER BY started DESC, job DESC, place",
        where.bound.values);
    for (std::vector<Fields> rows; !(rows = database.ask("FETCH 100 FROM found")).empty();) {
      if (!std::ranges::all_of(rows, [&](const Fields& row) { return take(row); })) break;
    }
    database.ask("COMMIT");
  }

  /// False once there are enough.
  bool take(const Fields& fields) {
    const AcctJob job{fields.at(1), fields.at(2)};
    const auto row = record_of<AcctRow>(std::span(fields).subspan(5));
    AccountingRow attempt;
    attempt.start_unix_s = parse_integer(fields.at(3));
    attempt.end_unix_s = parse_integer(fields.at(4));
    if (!query_.wants_step(job.id, row.step) || !query_.wants_name(row.application) || is_own(job, attempt))
      return true;
    if (fields.front() != last_key_) {
      list_own_since(attempt.start_unix_s.value_or(0) * second_us);
      if (is_full()) return false;
      ++listed_;
      last_key_ = fields.front();
    }
    list(job, row);
    return true;
  }

  [[nodiscard]] bool is_own(const AcctJob& job, const AccountingRow& attempt) const {
    const auto starts = own_starts_.find({job.id, job.user});
    return starts != own_starts_.end() &&
           std::any_of(starts->second.begin(), starts->second.end(),
                       [&](Reading start_us) { return began_during(start_us, attempt); });
  }

  void list_own_since(Reading unix_us) {
    for (; !own_.empty() && !is_full() && own_.front().rows.front().start_unix_us >= unix_us;
         own_.pop_front()) {
      for (const AcctRow& row : own_.front().rows) list(own_.front().job, row);
      ++listed_;
    }
  }

  void list(const AcctJob& job, const AcctRow& row) {
    std::erase_if(missing_, [&](const AcctQuery::Target& target) { return target.names(job.id, row.step); });
    take_row_(job, row);
  }

  const AcctQuery& query_;
  const TakeJobRow& take_row_;
  const TakeProblem& take_problem_;
  std::vector<AcctQuery::Target> missing_;
  std::deque<OwnJob> own_;
  std::map<std::pair<std::string, std::string>, std::vector<Reading>> own_starts_;
  std::string last_key_;
  std::int64_t listed_ = 0;
};

/// Each sum, in the place of a column's name.
Columns sums_in(RankedRow& row, std::string_view group) {
  return {
      {group, &row.name},
      {"count(*)", &row.jobs},
      {"sum(core_hours)", &row.core_hours},
      {"sum(unused_core_hours) AS cores", &row.unused_core_hours},
      {"sum(CASE WHEN unused_core_hours IS NULL THEN core_hours ELSE 0 END)", &row.unknown_core_hours},
      {"sum(gpu_hours)", &row.gpu_hours},
      {"CASE WHEN sum(gpu_hours) = 0 THEN 0 ELSE sum(unused_gpu_hours) END AS gpus", &row.unused_gpu_hours},
      {"sum(greatest(gpu_hours - coalesce(watched_gpu_hours, 0), 0))", &row.unknown_gpu_hours},
      {"sum(energy_joules) AS energy", &row.energy_joules},
      {"sum(energy_joules * (energy_is_estimate OR energy_source = 'Slurm' OR energy_scope <> 'whole "
       "nodes')::int)",
       &row.inexact_joules},
      {"count(*) - count(energy_joules)", &row.jobs_without_energy}};
}

}  // namespace

void search_site(const std::string& setting, const AcctQuery& query, const TakeJobRow& take_row,
                 const TakeProblem& take_problem) {
  if (setting.empty() || query.rows != AcctRows::steps)
    return search_recordings(query, take_row, take_problem);
  Connection database(setting, patience_us);
  require_schema(database);
  Merger(query, take_row, take_problem).run(database);
}

Result<std::vector<RankedRow>> rank(const std::string& setting, const AcctQuery& query,
                                    const std::string& kind, const std::string& sort) {
  Connection database(setting, patience_us);
  require_schema(database);
  Conditions where;
  where.add_whose(query);
  where.add_time("ended >=", query.since_unix_us);
  where.add_time("ended <", query.until_unix_us);
  RankedRow row;
  const Columns sums = sums_in(row, kind == "user" ? "owner" : "account");
  const std::string sql = "SELECT " + names_of(sums) + " FROM jobs" + where.sql + " GROUP BY 1 ORDER BY " +
                          (list_contains("gpus,energy", sort) ? sort : "cores") +
                          " DESC NULLS LAST, 1 LIMIT " +
                          where.bound(query.most_jobs ? std::to_string(*query.most_jobs) : "");
  std::vector<RankedRow> rows;
  for (const Fields& fields : database.ask(sql, where.bound.values)) {
    decode(fields, sums);
    rows.push_back(row);
  }
  if (database.failure()) return *database.failure();
  return rows;
}

}  // namespace jobcard::database
