#ifndef CALI_VARIANT_H
#define CALI_VARIANT_H

#include <type_traits>

#include "cali_variant.h"

namespace cali {

/// A value for an Annotation. It points to a string, and does not own it.
class Variant {
 public:
  Variant() : value_(cali_make_empty_variant()) {}
  Variant(const cali_variant_t& value) : value_(value) {}
  Variant(bool value) : value_(cali_make_variant_from_bool(value)) {}
  Variant(int value) : value_(cali_make_variant_from_int(value)) {}
  Variant(double value) : value_(cali_make_variant_from_double(value)) {}
  Variant(const char* value) : value_(cali_make_variant_from_string(value)) {}
  Variant(cali_attr_type type, const void* data, size_t size) : value_(cali_make_variant(type, data, size)) {}
  template <class Integer, typename std::enable_if<std::is_integral<Integer>::value, int>::type = 0>
  Variant(Integer value)
      : value_(std::is_signed<Integer>::value ? cali_make_variant_from_int64(static_cast<int64_t>(value))
                                              : cali_make_variant_from_uint(static_cast<uint64_t>(value))) {}

  bool empty() const { return cali_variant_is_empty(value_); }
  cali_attr_type type() const { return cali_variant_get_type(value_); }
  const void* data() const { return cali_variant_get_data(&value_); }
  size_t size() const { return cali_variant_get_size(value_); }
  cali_variant_t c_variant() const { return value_; }

  bool to_bool(bool* ok = nullptr) const { return cali_variant_to_bool(value_, ok); }
  int to_int(bool* ok = nullptr) const { return cali_variant_to_int(value_, ok); }
  int64_t to_int64(bool* ok = nullptr) const { return cali_variant_to_int64(value_, ok); }
  uint64_t to_uint(bool* ok = nullptr) const { return cali_variant_to_uint(value_, ok); }
  double to_double(bool* ok = nullptr) const { return cali_variant_to_double(value_, ok); }

 private:
  cali_variant_t value_;
};

}  // namespace cali

#endif
