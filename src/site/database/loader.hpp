#pragma once

#include "site/database/connection.hpp"
#include "site/database/survey.hpp"

namespace jobcard::database {

/// Brings one cluster's ended jobs into the database, in two passes. The first adds each job with its
/// allocation, as due, in the transaction that moves the cursor. The second gives those that are due their
/// figures. So it may be stopped anywhere, and several may run at once. Any failure is the connection's.
class Loader {
 public:
  Loader(Connection& database, SurveyPlan plan) : database_(database), plan_(std::move(plan)) {}

  /// Waits until accounting has these jobs' ends, and makes them due. Gives the ids for which that failed.
  std::vector<std::string> add_named(const std::vector<std::string>& ids);
  /// From the cursor on, or from `since_unix_s` if that is earlier.
  void add_ended(Reading since_unix_s);
  void read_due();

  /// One line on what was done.
  [[nodiscard]] std::string tally() const;

 private:
  /// Also gives the cursor, which it locks.
  std::int64_t begin_adding();
  void add(const AccountedJob& job);
  void store(const std::string& key, const Surveyed& rows);
  void store_parts(const std::string& key, const Surveyed& rows);

  Connection& database_;
  SurveyPlan plan_;
  std::int64_t added_ = 0;
  std::int64_t read_ = 0;
  std::int64_t recorded_ = 0;
};

}  // namespace jobcard::database
