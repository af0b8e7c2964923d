#include "scheduler/dump_reader.hpp"

#include <utility>

#include "model/scan.hpp"

namespace jobcard {
namespace {

using Outcome = RowSplitter::Outcome;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::size_t most_lines_in_a_row = 1000;

std::string hint_for(std::string_view line) {
  if (line.contains('\0')) return "it is binary, or UTF-16 and not UTF-8";
  if (line.starts_with("-----")) return "it is sacct's table for people, which cuts values short";
  return "";
}

/// Slurm ends a job's row when the job shrinks, and begins another with the same start and the later steps.
void continue_resized(AccountedJob& job, AccountingRow later) {
  using Row = AccountingRow;
  for (const auto allocated : {&Row::nodes, &Row::cpus, &Row::asked_cpus, &Row::gpus, &Row::memory_bytes})
    later.*allocated = job.job.*allocated;
  later.node_list = job.job.node_list;
  for (const auto used : {&Row::total_cpu_us, &Row::user_cpu_us, &Row::system_cpu_us})
    add_known(later.*used, job.job.*used);
  for (Row& step : job.steps) {
    if (step.state == "RESIZING") step.state = later.state;
  }
  job.job = std::move(later);
}

}  // namespace

void DumpReader::add_line(std::string_view line) {
  ++line_number_;
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  while (line.ends_with('\r')) line.remove_suffix(1);
  if (splitter_ && try_row(line, line_number_)) return;
  const Outcome alone = outcome_;
  if (auto header = RowSplitter::from_header(line)) {
    give_up_unfinished();
    splitter_ = std::move(header);
  } else if (!splitter_) {
    if (hint_.empty()) hint_ = hint_for(line);
    if (!trim(line).empty()) unfinished_to_ = line_number_;
  } else if (!unfinished_.empty() && line_number_ - unfinished_from_ < most_lines_in_a_row) {
    std::string text = std::exchange(unfinished_, {}).append("\n").append(line);
    if (try_row(text, unfinished_from_)) return;
    if (!trim(line).empty()) unfinished_to_ = line_number_;
    unfinished_ = std::move(text);
    if (outcome_ == Outcome::unreadable) give_up_unfinished();
  } else if (line.find_first_not_of(" \t|,;\"") != std::string_view::npos) {
    give_up_unfinished();
    if (alone == Outcome::unreadable)
      give_up(line_number_, line_number_, "its values do not fit the columns");
    if (alone == Outcome::too_few_pieces) unfinished_ = line;
    unfinished_from_ = unfinished_to_ = line_number_;
  }
}

bool DumpReader::try_row(std::string_view text, std::size_t first_line) {
  outcome_ = splitter_->split(text, row_, bad_values_);
  // Lines that were joined on a guess must fit in every column.
  if (outcome_ == Outcome::read && first_line != line_number_ && !bad_values_.empty())
    outcome_ = Outcome::unreadable;
  if (outcome_ != Outcome::read) return false;
  give_up_unfinished();
  if (!bad_values_.empty())
    take_problem_(
        {"line " + std::to_string(first_line), "cannot read " + bad_values_, "That is left unknown."});
  add_row();
  return true;
}

void DumpReader::give_up_unfinished() {
  if (std::exchange(unfinished_, {}).empty()) return;
  give_up(unfinished_from_, unfinished_to_,
          "the header has " + std::to_string(splitter_->column_count()) + " columns, and this does not");
}

void DumpReader::give_up(std::size_t first_line, std::size_t last_line, std::string_view cause) {
  const std::string first = std::to_string(first_line);
  take_problem_({first_line == last_line
                     ? "line " + first + " is left out"
                     : "line " + first + " is left out, and those up to " + std::to_string(last_line),
                 std::string(cause)});
}

void DumpReader::add_row() {
  if (job_ && !row_.step().empty() && row_.job_id() == job_->job.id) {
    job_->steps.push_back(std::move(row_));
    return;
  }
  if (job_ && job_->job.state == "RESIZING" && row_.id == job_->job.id)
    return continue_resized(*job_, std::move(row_));
  if (job_) take_job_(std::move(*job_));
  job_ = AccountedJob{std::move(row_), {}};
}

Failure DumpReader::finish() {
  give_up_unfinished();
  if (job_) take_job_(*std::exchange(job_, std::nullopt));
  if (splitter_ || unfinished_to_ == 0) return std::nullopt;
  return Error{"there is no header line with a JobID column", hint_,
               "Save it with 'sacct -P -o ALL', without --noheader."};
}

}  // namespace jobcard
