#include "annotate/attributes.hpp"

#include <caliper/cali_functions.h>

#include <cstring>
#include <memory>

#include "annotate/messages.hpp"
#include "annotate/this_thread.hpp"

cali_id_t cali_region_attr_id = CALI_INV_ID;
cali_id_t cali_phase_attr_id = CALI_INV_ID;
cali_id_t cali_loop_attr_id = CALI_INV_ID;

namespace jobcard {
namespace {

using Home = Attribute::Home;
constexpr auto first_custom_kind = static_cast<cali_id_t>(RegionKind::first_custom);

std::atomic<std::size_t> attribute_count;
std::atomic<bool> warned_of_limit;
cali_id_t communication_id = CALI_INV_ID;
cali_id_t iteration_id = CALI_INV_ID;

std::string_view kept(const char* name) {
  return name != nullptr ? std::string_view(name, ::strnlen(name, most_region_name_bytes)) : "";
}

/// Where this name is, or else the free slot where it belongs.
cali_id_t slot_of(std::string_view name) {
  for (std::size_t slot = std::hash<std::string_view>{}(name);; ++slot) {
    const Attribute* const there = attribute_with_id(slot % attribute_table.size());
    if (there == nullptr || there->name == name) return slot % attribute_table.size();
  }
}

cali_id_t add(std::string_view name, cali_attr_type type, int properties, Home home,
              std::optional<RegionKind> kind) {
  if (attribute_count++ >= most_attributes) {
    if (!warned_of_limit.exchange(true))
      warn("Attribute " + quoted(name) + " and later ones are ignored: there are " +
           std::to_string(most_attributes) + " already. Keep counters in values, and out of names.");
    return CALI_INV_ID;
  }
  auto added = std::make_unique<Attribute>();
  added->name = name;
  added->type = type;
  added->properties = properties;
  added->home = home;
  for (;;) {
    const cali_id_t id = slot_of(name);
    added->kind = kind.value_or(static_cast<RegionKind>(first_custom_kind + id));
    Attribute* there = nullptr;
    if (attribute_table[id].compare_exchange_strong(there, added.get())) {
      static_cast<void>(added.release());
      return id;
    }
    if (there->name == name) return id;
  }
}

Home home_for(int properties) {
  if ((properties & CALI_ATTR_GLOBAL) != 0) return Home::process;
  if ((properties & CALI_ATTR_NESTED) != 0) return Home::regions;
  return (properties & CALI_ATTR_SCOPE_MASK) == CALI_ATTR_SCOPE_PROCESS ? Home::process : Home::thread;
}

cali_id_t attribute_of(RegionKind kind) {
  if (kind == RegionKind::phase) return cali_phase_attr_id;
  if (kind == RegionKind::communication) return communication_id;
  return kind >= RegionKind::first_custom ? static_cast<cali_id_t>(kind) - first_custom_kind : CALI_INV_ID;
}

}  // namespace

void add_standard_attributes() {
  const auto nested = [](const char* name, int level, Home home, RegionKind kind) {
    return add(name, CALI_TYPE_STRING, CALI_ATTR_NESTED | level, home, kind);
  };
  cali_region_attr_id = nested("region", 0, Home::regions, RegionKind::region);
  cali_loop_attr_id = nested("loop", 0, Home::loops, RegionKind::loop);
  cali_phase_attr_id = nested("phase", CALI_ATTR_LEVEL_4, Home::regions, RegionKind::phase);
  communication_id = nested("comm.region", CALI_ATTR_LEVEL_1, Home::regions, RegionKind::communication);
  iteration_id = add("iteration#", CALI_TYPE_INT, CALI_ATTR_ASVALUE, Home::iterations, std::nullopt);
}

cali_id_t iteration_attribute() { return iteration_id; }

cali_id_t find_attribute(const char* name) {
  std::uint16_t& guess = this_thread().recent_attribute(name);
  const Attribute* there = attribute_with_id(guess);
  if (there != nullptr && name != nullptr && std::strcmp(there->name.c_str(), name) == 0) return guess;
  const std::string_view wanted = kept(name);
  guess = static_cast<std::uint16_t>(slot_of(wanted));
  there = attribute_with_id(guess);
  return there != nullptr && there->name == wanted ? guess : CALI_INV_ID;
}

cali_id_t find_or_add_attribute(const char* name, cali_attr_type type, int properties) {
  const cali_id_t id = find_attribute(name);
  return id != CALI_INV_ID ? id : add(kept(name), type, properties, home_for(properties), std::nullopt);
}

int level_of(RegionKind kind) {
  const Attribute* const attribute = attribute_with_id(attribute_of(kind));
  return attribute != nullptr ? (attribute->properties & CALI_ATTR_LEVEL_MASK) / CALI_ATTR_LEVEL_1 : 0;
}

ProcessValues& process_values() {
  static auto* const values = new ProcessValues;
  return *values;
}

std::map<std::string, std::string> read_globals() {
  std::map<std::string, std::string> globals;
  const std::scoped_lock lock(process_values().lock);
  for (cali_id_t id = 0; id < attribute_table.size(); ++id) {
    const Attribute* const attribute = attribute_with_id(id);
    if (attribute == nullptr || (attribute->properties & CALI_ATTR_GLOBAL) == 0) continue;
    const cali_variant_t value = process_values().stack.top(id);
    if (type_of(value) != CALI_TYPE_INV) globals[attribute->name] = Label(value).c_str();
  }
  return globals;
}

}  // namespace jobcard
