#pragma once

#include <memory>

#include "site/database/columns.hpp"

struct pg_conn;

namespace jobcard::database {

/// A session with PostgreSQL. After a failure it does nothing, so an open transaction is never committed.
class Connection {
 public:
  /// `setting` is a libpq connection string. No answer is awaited for longer than `patience_us`.
  Connection(const std::string& setting, std::int64_t patience_us);

  /// `values` are bound to $1, $2... Without any, `sql` may be several statements, and the last gives the
  /// rows.
  std::vector<Fields> ask(const std::string& sql, const Fields& values = {});
  /// The first field of the first row, or empty.
  std::string ask_one(const std::string& sql, const Fields& values = {});

  [[nodiscard]] const Failure& failure() const { return failure_; }
  /// Keeps an earlier failure.
  void give_up(const Error& error);

 private:
  bool await_result(std::int64_t deadline_us);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> server_;
  std::int64_t patience_us_;
  Failure failure_;
};

/// The values of a statement that is put together piece by piece.
struct Bound {
  Fields values;

  /// Gives the value's place: "$3".
  std::string operator()(std::string value);
  /// "$3, $4, $5"
  std::string all(const Fields& more);
};

}  // namespace jobcard::database
