#pragma once
// The values of attributes.

#include <caliper/common/cali_variant.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "segments/region_segment.hpp"

namespace jobcard {

inline cali_attr_type type_of(const cali_variant_t& value) {
  return static_cast<cali_attr_type>(value.type_and_size & 0xFFU);
}

/// A value as Caliper prints it, cut to the length of a region's name.
class Label {
 public:
  explicit Label(const cali_variant_t& value);
  [[nodiscard]] const char* c_str() const { return text_.data(); }

 private:
  std::array<char, most_region_name_bytes + 1> text_;
};

/// The reverse. A string points into `label`.
cali_variant_t value_of_label(cali_attr_type type, const char* label);

/// The values of attributes that are not regions, from the oldest.
class ValueStack {
 public:
  /// Once the stack is full, a value replaces the attribute's last.
  void begin(cali_id_t attribute, const cali_variant_t& value);
  void set(cali_id_t attribute, const cali_variant_t& value);
  void end(cali_id_t attribute);
  /// Empty if the attribute has no value.
  [[nodiscard]] cali_variant_t top(cali_id_t attribute) const;

 private:
  struct Entry {
    cali_id_t attribute;
    cali_variant_t value;
    std::vector<char> bytes;  ///< What `value` points to. Unlike a string's, they stay put when this moves.

    void assign(const cali_variant_t& other);
  };

  [[nodiscard]] std::optional<std::size_t> position_of(cali_id_t attribute) const;

  std::vector<Entry> entries_;  ///< Those past `used_` are kept for their memory.
  std::size_t used_ = 0;
};

}  // namespace jobcard
