#include "recording/table.hpp"

namespace jobcard {
namespace {

// Every value starts with a code, and code 0 is "unknown" for a number and "as before" for a text.
constexpr std::uint64_t absent_code = 0;

// Numbers are kept within this, so that differences and sums of a few cannot overflow.
constexpr std::int64_t largest_number = (std::int64_t{1} << 60) - 1;

void put_varint(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

}  // namespace

TableEncoder::TableEncoder(Scope scope, Statistic statistic, std::size_t rows) {
  put_varint(bytes_, static_cast<std::uint8_t>(scope));
  put_varint(bytes_, static_cast<std::uint8_t>(statistic));
  put_varint(bytes_, rows);
}

void TableEncoder::begin_column(std::uint8_t id, bool is_text) {
  column_begin_ = bytes_.size();
  anything_known_ = false;
  previous_number_ = 0;
  previous_text_ = {};
  put_varint(bytes_, id * 2U + (is_text ? 1 : 0));
}

void TableEncoder::add(const Reading& number) {
  if (!number || *number > largest_number || *number < -largest_number) {
    put_varint(bytes_, absent_code);
    return;
  }
  const std::uint64_t difference = static_cast<std::uint64_t>(*number) - previous_number_;
  const std::uint64_t zigzag = (difference << 1) ^ (0 - (difference >> 63));
  put_varint(bytes_, zigzag + 1);
  previous_number_ += difference;
  anything_known_ = true;
}

void TableEncoder::add(const std::string& text) {
  const std::string_view kept = std::string_view(text).substr(0, longest_text_bytes);
  if (kept == previous_text_) {
    put_varint(bytes_, absent_code);
    return;
  }
  put_varint(bytes_, kept.size() + 1);
  bytes_ += kept;
  previous_text_ = kept;
  anything_known_ = true;
}

void TableEncoder::end_column() {
  if (!anything_known_) bytes_.resize(column_begin_);
}

void TableEncoder::append_to(std::string& payload) const {
  put_varint(payload, bytes_.size());
  payload += bytes_;
}

std::uint64_t TableDecoder::take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty() && !failed_; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  failed_ = true;
  return 0;
}

std::string_view TableDecoder::take_bytes(std::string_view& bytes, std::uint64_t count) {
  failed_ = failed_ || count > bytes.size();
  if (failed_) return {};
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

bool TableDecoder::next_table() {
  if (payload_.empty()) return false;
  const std::uint64_t size = take_varint(payload_);
  table_ = take_bytes(payload_, size);
  const std::uint64_t scope = take_varint(table_);
  const std::uint64_t statistic = take_varint(table_);
  rows_ = take_varint(table_);
  failed_ = failed_ || scope > UINT8_MAX || statistic > UINT8_MAX ||
            rows_ > std::min(most_rows_per_table, rows_left_);
  if (failed_) return false;
  scope_ = static_cast<Scope>(scope);
  statistic_ = static_cast<Statistic>(statistic);
  rows_left_ -= rows_;
  return true;
}

bool TableDecoder::next_column() {
  if (table_.empty()) return false;
  column_tag_ = take_varint(table_);
  previous_number_ = 0;
  previous_text_ = {};
  return !failed_;
}

Reading TableDecoder::number() {
  const std::uint64_t code = take_varint(table_);
  if (code == absent_code) return std::nullopt;
  const std::uint64_t zigzag = code - 1;
  previous_number_ += (zigzag >> 1) ^ (0 - (zigzag & 1));
  const auto value = static_cast<std::int64_t>(previous_number_);
  failed_ = failed_ || value > largest_number || value < -largest_number;
  return value;
}

std::string_view TableDecoder::text() {
  const std::uint64_t code = take_varint(table_);
  if (code != absent_code) previous_text_ = take_bytes(table_, code - 1);
  failed_ = failed_ || previous_text_.size() > std::min(longest_text_bytes, text_bytes_left_);
  if (failed_) return {};
  text_bytes_left_ -= previous_text_.size();
  return previous_text_;
}

}  // namespace jobcard
