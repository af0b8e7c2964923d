#pragma once
// The process's attributes. They are never removed, and finding one takes no lock.

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "annotate/values.hpp"

namespace jobcard {

struct Attribute {
  /// Where its values go.
  enum class Home : std::uint8_t { regions, loops, iterations, thread, process };

  std::string name;
  std::atomic<cali_attr_type> type;  ///< CALI_TYPE_INV until the first value.
  int properties;
  Home home;
  RegionKind kind;
};

inline constexpr std::size_t most_attributes = 4096;

/// An attribute's id is its position in this hash table.
inline constinit std::array<std::atomic<Attribute*>, 2 * most_attributes> attribute_table{};

inline Attribute* attribute_with_id(cali_id_t id) {
  return id < attribute_table.size() ? attribute_table[id].load(std::memory_order_acquire) : nullptr;
}

void add_standard_attributes();
cali_id_t iteration_attribute();

/// These give CALI_INV_ID if there is none, or no room for one.
cali_id_t find_attribute(const char* name);
cali_id_t find_or_add_attribute(const char* name, cali_attr_type type, int properties);

/// From 0 to 7, as the `level` option counts.
int level_of(RegionKind kind);

/// The values that all threads share. Never destroyed, since threads may outlive `exit`.
struct ProcessValues {
  std::mutex lock;
  ValueStack stack;
};
ProcessValues& process_values();

/// The values of global attributes, by name.
std::map<std::string, std::string> read_globals();

}  // namespace jobcard
