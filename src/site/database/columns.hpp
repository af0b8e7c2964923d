#pragma once
// Which member of a record is which column, and the text in which both pipes and PostgreSQL carry it.

#include <span>
#include <variant>

#include "analysis/acct.hpp"

namespace jobcard::database {

/// One row. Empty text is NULL, and none holds a tab or a newline.
using Fields = std::vector<std::string>;

/// What one attempt of a job used, as its card has it.
struct Use {
  bool recorded = false;
  Figure elapsed_s;
  Figure cpu_s;
  Figure unused_core_hours;
  Reading memory_peak_bytes;
  Figure watched_gpu_hours;  ///< Those whose use is known.
  Figure unused_gpu_hours;
  EnergySummary energy;
};

/// What a number is, which says how large it can be.
enum class Kind : std::uint8_t {
  other,
  date_s,
  moment_us,
  seconds,
  nodes,
  core_hours,
  gpu_hours,
  joules,
  percent
};

struct TableColumn {
  std::string_view name;
  std::variant<std::string*, Reading*, Figure*, bool*> member;
  Kind kind = Kind::other;
};
using Columns = std::vector<TableColumn>;

/// These two make the table `jobs`, the next `steps`, and the last `acct_rows`.
Columns columns_in(AccountingRow& job);
Columns columns_in(Use& use);
Columns columns_in(JobSummary::Member& step);
Columns columns_in(AcctRow& row);

std::string names_of(const Columns& columns);
Fields encode(const Columns& columns);
/// What is missing or cannot be read is unknown.
void decode(std::span<const std::string> fields, const Columns& columns);

template <class Record>
std::string names_of() {
  Record record{};
  return names_of(columns_in(record));
}
template <class Record>
Fields fields_of(Record record) {
  return encode(columns_in(record));
}
template <class Record>
Record record_of(std::span<const std::string> fields) {
  Record record{};
  decode(fields, columns_in(record));
  return record;
}

/// Makes each number unknown that `job` cannot have reached. Gives the name of one such, or nothing.
std::string_view drop_implausible(const Columns& columns, const AccountingRow& job);

/// Printable UTF-8 of bounded length, whatever the locale.
std::string stored_text(std::string_view text);
std::string stored_date(std::int64_t unix_s);

/// A row as a line of a pipe, after a word that says what it is.
std::string line_of(std::string_view tag, const Fields& fields);
Fields split(std::string_view text, char separator);

}  // namespace jobcard::database
