#include "annotate/values.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "model/scan.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_stacked_values = 1024;

bool points_to_bytes(cali_attr_type type) { return type == CALI_TYPE_STRING || type == CALI_TYPE_USR; }

std::string_view kept_bytes_of(const cali_variant_t& value) {
  return {static_cast<const char*>(value.value.unmanaged_const_ptr),
          std::min<std::size_t>(value.type_and_size >> 32U, most_region_name_bytes)};
}

cali_variant_t tagged(cali_attr_type type, std::size_t bytes) {
  cali_variant_t value{};
  value.type_and_size = bytes << 32U | static_cast<unsigned>(type);
  return value;
}

template <class Number>
Number copy_of(const void* data) {
  Number number{};
  std::memcpy(&number, data, sizeof number);
  return number;
}

template <class Number>
Number number_in(const cali_variant_t& value, bool* ok) {
  const cali_attr_type type = type_of(value);
  const bool is_number = type != CALI_TYPE_INV && !points_to_bytes(type);
  if (ok != nullptr) *ok = is_number;
  if (type == CALI_TYPE_DOUBLE) return static_cast<Number>(value.value.v_double);
  if (type == CALI_TYPE_INT) return static_cast<Number>(value.value.v_int);
  return static_cast<Number>(is_number ? value.value.v_uint : 0);
}

char* write_label(const cali_variant_t& value, char* begin, char* end) {
  const auto copy = [&](std::string_view text) { return std::ranges::copy(text, begin).out; };
  switch (type_of(value)) {
    case CALI_TYPE_INV:
      return begin;
    case CALI_TYPE_STRING:
    case CALI_TYPE_USR:
      return copy(kept_bytes_of(value));
    case CALI_TYPE_BOOL:
      return copy(value.value.v_uint != 0 ? "true" : "false");
    case CALI_TYPE_INT:
      return std::to_chars(begin, end, value.value.v_int).ptr;
    case CALI_TYPE_DOUBLE:
      return std::to_chars(begin, end, value.value.v_double, std::chars_format::fixed, 6).ptr;
    default:
      return std::to_chars(begin, end, value.value.v_uint).ptr;
  }
}

}  // namespace

Label::Label(const cali_variant_t& value) { *write_label(value, text_.data(), &text_.back()) = '\0'; }

cali_variant_t value_of_label(cali_attr_type type, const char* label) {
  if (points_to_bytes(type)) return cali_make_variant(type, label, std::strlen(label));
  if (type == CALI_TYPE_BOOL) return cali_make_variant_from_bool(label == std::string_view("true"));
  if (type == CALI_TYPE_INT) return cali_make_variant_from_int64(parse_integer(label).value_or(0));
  if (type == CALI_TYPE_DOUBLE) return cali_make_variant_from_double(parse_number<double>(label).value_or(0));
  const std::uint64_t number = parse_number<std::uint64_t>(label).value_or(0);
  return cali_make_variant(type, &number, sizeof number);
}

void ValueStack::Entry::assign(const cali_variant_t& other) {
  value = other;
  if (!points_to_bytes(type_of(other))) return;
  const std::string_view text = kept_bytes_of(other);
  // If `other` points into our own bytes, they are long enough already and stay where they are.
  if (bytes.size() <= text.size()) bytes.resize(text.size() + 1);
  std::memmove(bytes.data(), text.data(), text.size());
  bytes[text.size()] = '\0';
  value = tagged(type_of(other), text.size());
  value.value.unmanaged_const_ptr = bytes.data();
}

std::optional<std::size_t> ValueStack::position_of(cali_id_t attribute) const {
  for (std::size_t position = used_; position-- > 0;) {
    if (entries_[position].attribute == attribute) return position;
  }
  return std::nullopt;
}

void ValueStack::begin(cali_id_t attribute, const cali_variant_t& value) {
  const auto replaced = used_ >= most_stacked_values ? position_of(attribute) : std::nullopt;
  if (!replaced && used_ == entries_.size()) entries_.emplace_back();
  Entry& entry = entries_[replaced ? *replaced : used_++];
  entry.attribute = attribute;
  entry.assign(value);
}

void ValueStack::set(cali_id_t attribute, const cali_variant_t& value) {
  if (const auto position = position_of(attribute)) return entries_[*position].assign(value);
  begin(attribute, value);
}

void ValueStack::end(cali_id_t attribute) {
  const auto position = position_of(attribute);
  if (!position) return;
  --used_;
  for (std::size_t at = *position; at < used_; ++at) std::swap(entries_[at], entries_[at + 1]);
}

cali_variant_t ValueStack::top(cali_id_t attribute) const {
  const auto position = position_of(attribute);
  return position ? entries_[*position].value : cali_variant_t{};
}

}  // namespace jobcard

using namespace jobcard;

cali_variant_t cali_make_variant(cali_attr_type type, const void* data, size_t size) {
  if (type == CALI_TYPE_INV || data == nullptr) return {};
  cali_variant_t value = tagged(type, points_to_bytes(type) ? size : sizeof(std::uint64_t));
  if (points_to_bytes(type) || type == CALI_TYPE_PTR)
    value.value.unmanaged_const_ptr = data;
  else if (type == CALI_TYPE_INT && size == sizeof(int))
    value.value.v_int = copy_of<int>(data);
  else if (type == CALI_TYPE_DOUBLE && size == sizeof(float))
    value.value.v_double = copy_of<float>(data);
  else
    std::memcpy(&value.value, data, std::min(size, sizeof value.value));
  return value;
}

cali_variant_t cali_make_empty_variant() { return {}; }
cali_variant_t cali_make_variant_from_bool(bool value) {
  return cali_make_variant(CALI_TYPE_BOOL, &value, sizeof value);
}
cali_variant_t cali_make_variant_from_int(int value) { return cali_make_variant_from_int64(value); }
cali_variant_t cali_make_variant_from_int64(int64_t value) {
  return cali_make_variant(CALI_TYPE_INT, &value, sizeof value);
}
cali_variant_t cali_make_variant_from_uint(uint64_t value) {
  return cali_make_variant(CALI_TYPE_UINT, &value, sizeof value);
}
cali_variant_t cali_make_variant_from_double(double value) {
  return cali_make_variant(CALI_TYPE_DOUBLE, &value, sizeof value);
}
cali_variant_t cali_make_variant_from_string(const char* value) {
  return cali_make_variant(CALI_TYPE_STRING, value, value != nullptr ? std::strlen(value) : 0);
}

bool cali_variant_is_empty(cali_variant_t variant) { return type_of(variant) == CALI_TYPE_INV; }
cali_attr_type cali_variant_get_type(cali_variant_t variant) { return type_of(variant); }
size_t cali_variant_get_size(cali_variant_t variant) { return variant.type_and_size >> 32U; }
const void* cali_variant_get_data(const cali_variant_t* variant) {
  const cali_attr_type type = type_of(*variant);
  return points_to_bytes(type) || type == CALI_TYPE_PTR ? variant->value.unmanaged_const_ptr
                                                        : &variant->value;
}

int cali_variant_to_int(cali_variant_t variant, bool* ok) { return number_in<int>(variant, ok); }
int64_t cali_variant_to_int64(cali_variant_t variant, bool* ok) { return number_in<int64_t>(variant, ok); }
uint64_t cali_variant_to_uint(cali_variant_t variant, bool* ok) { return number_in<uint64_t>(variant, ok); }
double cali_variant_to_double(cali_variant_t variant, bool* ok) { return number_in<double>(variant, ok); }
bool cali_variant_to_bool(cali_variant_t variant, bool* ok) { return number_in<bool>(variant, ok); }
