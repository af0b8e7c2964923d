// The C functions for regions, loops and attributes.

#include <caliper/cali_functions.h>

#include "annotate/attributes.hpp"
#include "annotate/loop_log.hpp"
#include "annotate/this_thread.hpp"

using namespace jobcard;

namespace {

using Home = Attribute::Home;
constexpr int global_properties = CALI_ATTR_GLOBAL | CALI_ATTR_SKIP_EVENTS;

const char* or_empty(const char* name) { return name != nullptr ? name : ""; }

/// These are apart so that the usual paths, which then call nothing, need not save a register.
[[gnu::cold, gnu::noinline]] RegionStack::Depth begin_unusually(RegionKind kind, const char* name) {
  return this_thread().regions.begin(kind, or_empty(name));
}
[[gnu::cold, gnu::noinline]] void end_unusually(RegionKind kind, const char* name) {
  this_thread().regions.end(kind, name);
}

[[gnu::always_inline]] inline RegionStack::Depth begin_region(RegionKind kind, const char* name) {
  if (known_thread == nullptr || name == nullptr) return begin_unusually(kind, name);
  return known_thread->regions.begin(kind, name);
}

[[gnu::always_inline]] inline void end_region(RegionKind kind, const char* name) {
  if (known_thread == nullptr) return end_unusually(kind, name);
  known_thread->regions.end(kind, name);
}

[[gnu::noinline]] void begin_watched_loop(const char* name) {
  begin_region(RegionKind::loop, name);
  loops::begin(this_thread().watched_loops, or_empty(name));
}

[[gnu::noinline]] void end_watched_loop() {
  end_region(RegionKind::loop, nullptr);
  if (int& watched = this_thread().watched_loops; watched != 0) loops::end(watched);
}

Attribute* attribute_for_value(cali_id_t id, cali_attr_type type) {
  Attribute* const attribute = attribute_with_id(id);
  if (attribute != nullptr && attribute->type == CALI_TYPE_INV) attribute->type = type;
  return attribute;
}

bool makes_regions(const Attribute& attribute) {
  return attribute.home == Home::regions || attribute.home == Home::loops;
}

void begin_named(const Attribute& attribute, const char* name) {
  if (attribute.home == Home::loops) return cali_jobcard_begin_loop(name);
  begin_region(attribute.kind, name);
}

template <class Use>
auto with_values(const Attribute& attribute, Use use) {
  if (attribute.home != Home::process) return use(this_thread().values);
  const std::scoped_lock lock(process_values().lock);
  return use(process_values().stack);
}

void set_by_name(const char* name, const cali_variant_t& value, int properties = CALI_ATTR_DEFAULT) {
  cali_jobcard_set_value(find_or_add_attribute(name, type_of(value), properties), value);
}

}  // namespace

void cali_begin_region(const char* name) { begin_region(RegionKind::region, name); }
void cali_end_region(const char* name) { end_region(RegionKind::region, name); }
void cali_begin_phase(const char* name) { begin_region(RegionKind::phase, name); }
void cali_end_phase(const char* name) { end_region(RegionKind::phase, name); }
void cali_begin_comm_region(const char* name) { begin_region(RegionKind::communication, name); }
void cali_end_comm_region(const char* name) { end_region(RegionKind::communication, name); }

const char* cali_get_current_region_or(const char* otherwise) {
  const char* const name = this_thread().regions.innermost_name(std::nullopt);
  return name != nullptr ? name : otherwise;
}

uint32_t cali_jobcard_begin_scope(const char* name) { return begin_region(RegionKind::region, name); }

void cali_jobcard_end_scope(uint32_t begun) {
  if (known_thread == nullptr) return end_unusually(RegionKind::region, nullptr);
  known_thread->regions.end_scope(begun);
}

void cali_jobcard_begin_loop(const char* name) {
  this_thread().awaits_first_iteration = true;
  if (loops::are_watched()) return begin_watched_loop(name);
  begin_region(RegionKind::loop, name);
}

void cali_jobcard_end_loop() {
  if (loops::are_watched()) return end_watched_loop();
  end_region(RegionKind::loop, nullptr);
}

void cali_jobcard_begin_iteration(int number) {
  ThreadState& thread = this_thread();
  if (thread.awaits_first_iteration) {
    thread.awaits_first_iteration = false;
    thread.regions.announce_iterations();
  }
  if (thread.watched_loops != 0) loops::begin_iteration(thread.watched_loops, number);
}

void cali_jobcard_end_iteration() {
  const ThreadState& thread = this_thread();
  thread.regions.count_iteration();
  if (thread.watched_loops != 0) loops::end_iteration(thread.watched_loops);
}

cali_id_t cali_make_loop_iteration_attribute(const char* /*loop_name*/) { return iteration_attribute(); }

cali_id_t cali_create_attribute(const char* name, cali_attr_type type, int properties) {
  return find_or_add_attribute(name, type, properties);
}

cali_id_t cali_create_attribute_with_metadata(const char* name, cali_attr_type type, int properties,
                                              int /*count*/, const cali_id_t* /*ignored_attributes*/,
                                              const cali_variant_t* /*ignored_values*/) {
  return find_or_add_attribute(name, type, properties);
}

cali_id_t cali_find_attribute(const char* name) { return find_attribute(name); }

const char* cali_attribute_name(cali_id_t attribute) {
  const Attribute* const found = attribute_with_id(attribute);
  return found != nullptr ? found->name.c_str() : nullptr;
}

cali_attr_type cali_attribute_type(cali_id_t attribute) {
  const Attribute* const found = attribute_with_id(attribute);
  return found != nullptr ? found->type.load() : CALI_TYPE_INV;
}

int cali_attribute_properties(cali_id_t attribute) {
  const Attribute* const found = attribute_with_id(attribute);
  return found != nullptr ? found->properties : CALI_ATTR_DEFAULT;
}

void cali_jobcard_begin_value(cali_id_t attribute, cali_variant_t value) {
  const Attribute* const found = attribute_for_value(attribute, type_of(value));
  if (found == nullptr) return;
  if (found->home == Home::regions) {
    this_thread().regions.begin(found->kind, Label(value).c_str(), value.value.v_uint);
    return;
  }
  if (found->home == Home::loops) return cali_jobcard_begin_loop(Label(value).c_str());
  if (found->home == Home::iterations)
    return cali_jobcard_begin_iteration(cali_variant_to_int(value, nullptr));
  with_values(*found, [&](ValueStack& values) { values.begin(attribute, value); });
}

void cali_begin_string(cali_id_t attribute, const char* value) {
  const Attribute* const found = attribute_for_value(attribute, CALI_TYPE_STRING);
  if (found != nullptr && makes_regions(*found)) return begin_named(*found, value);
  cali_jobcard_begin_value(attribute, cali_make_variant_from_string(value));
}

void cali_end(cali_id_t attribute) {
  const Attribute* const found = attribute_with_id(attribute);
  if (found == nullptr) return;
  if (found->home == Home::regions) return end_region(found->kind, nullptr);
  if (found->home == Home::loops) return cali_jobcard_end_loop();
  if (found->home == Home::iterations) return cali_jobcard_end_iteration();
  with_values(*found, [&](ValueStack& values) { values.end(attribute); });
  this_thread().regions.count_inner_end();
}

void cali_jobcard_set_value(cali_id_t attribute, cali_variant_t value) {
  const Attribute* const found = attribute_for_value(attribute, type_of(value));
  if (found == nullptr) return;
  if (found->home == Home::thread || found->home == Home::process)
    return with_values(*found, [&](ValueStack& values) { values.set(attribute, value); });
  if (found->home == Home::iterations || this_thread().regions.innermost_name(found->kind) != nullptr)
    cali_end(attribute);
  cali_jobcard_begin_value(attribute, value);
}

cali_variant_t cali_get(cali_id_t attribute) {
  const Attribute* const found = attribute_with_id(attribute);
  if (found == nullptr) return {};
  if (!makes_regions(*found))
    return with_values(*found, [&](ValueStack& values) { return values.top(attribute); });
  const char* const name = this_thread().regions.innermost_name(found->kind);
  return name != nullptr ? value_of_label(found->type, name) : cali_variant_t{};
}

void cali_begin(cali_id_t attribute) {
  cali_jobcard_begin_value(attribute, cali_make_variant_from_bool(true));
}
void cali_begin_int(cali_id_t attribute, int value) {
  cali_jobcard_begin_value(attribute, cali_make_variant_from_int(value));
}
void cali_begin_double(cali_id_t attribute, double value) {
  cali_jobcard_begin_value(attribute, cali_make_variant_from_double(value));
}

void cali_set(cali_id_t attribute, const void* value, size_t size) {
  cali_jobcard_set_value(attribute, cali_make_variant(cali_attribute_type(attribute), value, size));
}
void cali_set_int(cali_id_t attribute, int value) {
  cali_jobcard_set_value(attribute, cali_make_variant_from_int(value));
}
void cali_set_double(cali_id_t attribute, double value) {
  cali_jobcard_set_value(attribute, cali_make_variant_from_double(value));
}
void cali_set_string(cali_id_t attribute, const char* value) {
  cali_jobcard_set_value(attribute, cali_make_variant_from_string(value));
}

void cali_begin_byname(const char* attribute) {
  cali_begin(find_or_add_attribute(attribute, CALI_TYPE_BOOL, CALI_ATTR_DEFAULT));
}
void cali_begin_int_byname(const char* attribute, int value) {
  cali_begin_int(find_or_add_attribute(attribute, CALI_TYPE_INT, CALI_ATTR_DEFAULT), value);
}
void cali_begin_double_byname(const char* attribute, double value) {
  cali_begin_double(find_or_add_attribute(attribute, CALI_TYPE_DOUBLE, CALI_ATTR_DEFAULT), value);
}
void cali_begin_string_byname(const char* attribute, const char* value) {
  cali_begin_string(find_or_add_attribute(attribute, CALI_TYPE_STRING, CALI_ATTR_DEFAULT), value);
}
void cali_end_byname(const char* attribute) { cali_end(find_attribute(attribute)); }

void cali_set_int_byname(const char* attribute, int value) {
  set_by_name(attribute, cali_make_variant_from_int(value));
}
void cali_set_double_byname(const char* attribute, double value) {
  set_by_name(attribute, cali_make_variant_from_double(value));
}
void cali_set_string_byname(const char* attribute, const char* value) {
  set_by_name(attribute, cali_make_variant_from_string(value));
}

void cali_set_global_int_byname(const char* attribute, int value) {
  set_by_name(attribute, cali_make_variant_from_int(value), global_properties);
}
void cali_set_global_uint_byname(const char* attribute, uint64_t value) {
  set_by_name(attribute, cali_make_variant_from_uint(value), global_properties);
}
void cali_set_global_double_byname(const char* attribute, double value) {
  set_by_name(attribute, cali_make_variant_from_double(value), global_properties);
}
void cali_set_global_string_byname(const char* attribute, const char* value) {
  set_by_name(attribute, cali_make_variant_from_string(value), global_properties);
}
