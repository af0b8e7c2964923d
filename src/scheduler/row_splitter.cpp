#include "scheduler/row_splitter.hpp"

#include <algorithm>

#include "model/scan.hpp"

namespace jobcard {
namespace {

constexpr std::string_view name_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
constexpr std::size_t most_surplus_pieces = 256;

}  // namespace

std::optional<RowSplitter> RowSplitter::from_header(std::string_view line) {
  std::string header(trim(line));
  std::erase(header, '"');
  if (header.empty() || name_letters.find(header.front()) > 51) return std::nullopt;
  const std::size_t first_end = std::min(header.find_first_not_of(name_letters), header.size());
  std::string_view between =
      std::string_view(header).substr(first_end, header.find_first_of(name_letters, first_end) - first_end);
  if (!trim(between).empty()) between = trim(between);
  if (between.starts_with(' ')) return std::nullopt;

  RowSplitter splitter;
  splitter.separator_ = between.empty() ? "|" : between;
  splitter.cut(header);
  while (trim(splitter.pieces_.back()).empty()) {
    splitter.ends_in_separator_ = true;
    splitter.pieces_.pop_back();
  }
  bool has_id = false;
  for (const std::string_view piece : splitter.pieces_) {
    if (trim(piece).find_first_not_of(name_letters) != std::string_view::npos) return std::nullopt;
    splitter.columns_.push_back(&find_column(trim(piece)));
    has_id = has_id || splitter.columns_.back()->name.starts_with("JobID");
  }
  splitter.pieces_.clear();
  return has_id ? std::optional(std::move(splitter)) : std::nullopt;
}

void RowSplitter::cut(std::string_view line) {
  pieces_.clear();
  for (;;) {
    const std::size_t end = separator_.size() == 1 ? line.find(separator_.front()) : line.find(separator_);
    pieces_.push_back(line.substr(0, end));
    if (end == std::string_view::npos) return;
    line.remove_prefix(end + separator_.size());
  }
}

/// As a spreadsheet saves it. False unless that gives one piece for each column.
bool RowSplitter::cut_quoted(std::string_view line) {
  pieces_.clear();
  unquoted_.clear();
  unquoted_.reserve(line.size());  // So that the pieces stay where they are.
  for (bool more = true; more;) {
    const std::size_t begin = unquoted_.size();
    while (line.starts_with('"')) {
      line.remove_prefix(1);
      if (!line.contains('"')) return false;
      unquoted_ += take_until(line, '"');
      if (line.starts_with('"')) unquoted_ += '"';
    }
    const std::size_t end = line.find(separator_);
    unquoted_ += line.substr(0, end);
    pieces_.push_back(std::string_view(unquoted_).substr(begin));
    more = end != std::string_view::npos;
    if (more) line.remove_prefix(end + separator_.size());
  }
  return pieces_.size() == columns_.size();
}

std::string_view RowSplitter::joined(std::size_t first, std::size_t end) const {
  return {pieces_[first].data(), pieces_[end - 1].data() + pieces_[end - 1].size()};
}

/// A list takes all that it can, and text only what it must. `next` is what the following column takes.
RowSplitter::Share RowSplitter::surplus_for(std::size_t column, std::size_t before,
                                            const std::vector<Share>& next) const {
  const bool is_text = columns_[column]->shape == Column::Shape::text;
  const bool is_list = columns_[column]->shape == Column::Shape::list && separator_ == ",";
  const std::size_t most = is_text || is_list ? next.size() - 1 - before : 0;
  Share share;
  for (std::size_t extra = 0; extra <= most && (is_list || !share); ++extra) {
    if (!next[before + extra]) continue;
    AccountingRow scratch;
    if (is_text ||
        columns_[column]->read(scratch, trim(joined(column + before, column + before + extra + 1))))
      share = extra;
  }
  return share;
}

bool RowSplitter::place_surplus() {
  // took[c][s]: how much of the surplus column c takes, if the columns before it have taken s and all
  // from it on can then be valid.
  const std::size_t surplus = pieces_.size() - columns_.size();
  std::vector<std::vector<Share>> took(columns_.size() + 1, std::vector<Share>(surplus + 1));
  took.back().back() = 0;
  for (std::size_t column = columns_.size(); column-- > 0;) {
    for (std::size_t before = 0; before <= surplus; ++before)
      took[column][before] = surplus_for(column, before, took[column + 1]);
  }
  if (!took[0][0]) return false;
  for (std::size_t column = 0, before = 0; column < columns_.size(); ++column) {
    const std::size_t extra = *took[column][before];
    pieces_[column] = joined(column + before, column + before + extra + 1);
    before += extra;
  }
  return true;
}

RowSplitter::Outcome RowSplitter::split(std::string_view line, AccountingRow& row, std::string& bad_values) {
  if (ends_in_separator_ && trim(line).ends_with(separator_)) line = line.substr(0, line.rfind(separator_));
  const bool may_be_quoted = line.starts_with('"') || (separator_ != "|" && line.contains('"'));
  if (may_be_quoted && cut_quoted(line)) return fill(row, bad_values);
  cut(line);
  if (pieces_.size() < columns_.size()) return Outcome::too_few_pieces;
  if (pieces_.size() > columns_.size() + most_surplus_pieces) return Outcome::unreadable;
  if (pieces_.size() > columns_.size() && !place_surplus()) return Outcome::unreadable;
  return fill(row, bad_values);
}

RowSplitter::Outcome RowSplitter::fill(AccountingRow& row, std::string& bad_values) const {
  row = {};
  bad_values.clear();
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const Column& column = *columns_[index];
    const std::string_view value = trim(pieces_[index]);
    if (column.read(row, value)) continue;
    if (column.name.starts_with("JobID")) return Outcome::unreadable;
    bad_values.append(bad_values.empty() ? "" : ", ")
        .append(column.name)
        .append(" '")
        .append(value.substr(0, 40))
        .append("'");
  }
  return Outcome::read;
}

}  // namespace jobcard
