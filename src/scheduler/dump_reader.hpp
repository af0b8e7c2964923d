#pragma once

#include <functional>

#include "scheduler/row_splitter.hpp"

namespace jobcard {

/// Turns the lines of `sacct -P` or `-p` into jobs, holding only one at a time.
class DumpReader {
 public:
  using TakeJob = std::function<void(AccountedJob job)>;
  using TakeProblem = std::function<void(const Error& problem)>;

  DumpReader(TakeJob take_job, TakeProblem take_problem)
      : take_job_(std::move(take_job)), take_problem_(std::move(take_problem)) {}

  void add_line(std::string_view line);

  /// Hands on the last job. Fails if there was text but no header.
  Failure finish();

 private:
  bool try_row(std::string_view text, std::size_t first_line);
  void give_up_unfinished();
  void give_up(std::size_t first_line, std::size_t last_line, std::string_view cause);
  void add_row();

  TakeJob take_job_;
  TakeProblem take_problem_;
  std::optional<RowSplitter> splitter_;
  std::size_t line_number_ = 0;
  std::string hint_;
  std::string unfinished_;  ///< A row whose free text may hold a newline.
  std::size_t unfinished_from_ = 0;
  std::size_t unfinished_to_ = 0;
  RowSplitter::Outcome outcome_ = RowSplitter::Outcome::read;
  AccountingRow row_;
  std::string bad_values_;
  std::optional<AccountedJob> job_;
};

}  // namespace jobcard
