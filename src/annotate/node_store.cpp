#include "annotate/node_store.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <optional>

#include "annotate/messages.hpp"
#include "inside/hand_over.hpp"
#include "inside/undisturbed.hpp"
#include "segments/tick_rate.hpp"

namespace jobcard::store {
namespace {

constexpr std::string_view overflow_name = "(other regions)";
/// Kept for roots and overflow nodes, so that a full tree still accounts for all time.
constexpr std::uint32_t reserved_nodes = 4096;
constexpr std::uint32_t reserved_name_bytes = reserved_nodes * (overflow_name.size() + 1);
/// One place that makes up names without end must leave room for the rest of the program.
constexpr std::uint32_t most_children = most_region_nodes / 2;

/// Finds a node by its parent and name. Open addressing, never more than half full.
using Index = std::array<std::atomic<std::uint16_t>, std::size_t{2} * most_region_nodes>;
static_assert(most_region_nodes - 1 <= UINT16_MAX);

std::mutex opening;
std::atomic<Index*> node_index;
std::optional<TickRate> tick_rate;
std::atomic<bool> warned_of_limit;

template <class Value>
Value* map_zeros() {
  void* const start = ::mmap(nullptr, sizeof(Value), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  ::madvise(start, sizeof(Value), MADV_NOHUGEPAGE);
  return static_cast<Value*>(start);
}

std::optional<std::uint32_t> claim(std::atomic<std::uint32_t>& used, std::uint32_t amount,
                                   std::uint32_t limit) {
  for (std::uint32_t before = used.load(); before + amount <= limit;) {
    if (used.compare_exchange_weak(before, before + amount)) return before;
  }
  return std::nullopt;
}

std::uint32_t add_node(std::uint32_t parent, RegionKind kind, std::string_view name) {
  RegionSegment& segment = *state.segment;
  const bool takes_reserve = kind == RegionKind::thread || kind == RegionKind::overflow;
  const std::uint32_t node_limit = most_region_nodes - (takes_reserve ? 0 : reserved_nodes);
  if (segment.used_nodes.load() >= node_limit) return no_node;
  const auto name_bytes = static_cast<std::uint32_t>(name.size());
  const auto offset = claim(segment.used_name_bytes, name_bytes + 1,
                            most_bytes_of_all_region_names - (takes_reserve ? 0 : reserved_name_bytes));
  if (!offset) return no_node;
  const auto position = claim(segment.used_nodes, 1, node_limit);
  if (!position) return no_node;
  name.copy(&segment.names[*offset], name_bytes);
  RegionNode& added = node(*position);
  added.parent.set(parent);
  added.name_offset.set(*offset);
  added.name_bytes.set(name_bytes);
  if (kind != RegionKind::thread) {
    added.depth = node(parent).depth + 1;
    ++node(parent).children;
  }
  added.kind.publish(kind);
  return *position;
}

std::uint32_t find_or_add(std::uint32_t parent, RegionKind kind, std::string_view name) {
  Index& slots = *node_index.load(std::memory_order_relaxed);
  std::size_t slot = std::hash<std::string_view>{}(name) + std::size_t{parent} * 0x9E3779B1U;
  for (std::uint32_t found = 0; (found = slots[slot % slots.size()].load()) != no_node; ++slot) {
    const RegionNode& other = node(found);
    if (other.parent.get() == parent && other.kind.get() == kind &&
        name == std::string_view(name_of(other), other.name_bytes.get()))
      return found;
  }
  if (node(parent).children >= most_children && kind != RegionKind::overflow) return no_node;
  const auto added = static_cast<std::uint16_t>(add_node(parent, kind, name));
  if (added == no_node) return no_node;
  for (std::uint16_t empty = no_node; !slots[slot % slots.size()].compare_exchange_strong(empty, added);
       ++slot)
    empty = no_node;
  return added;
}

void warn_of_limit(std::string_view name, const std::string& cause) {
  if (warned_of_limit.exchange(true)) return;
  warn("Region " + quoted(name) + " and others like it are not timed by name: " + cause);
}

}  // namespace

void reset() {
  new (&opening) std::mutex;  // At a fork, another thread may have held it.
  if (Index* const parents = node_index.exchange(nullptr)) {
    ::munmap(parents, sizeof(Index));
    ::munmap(state.segment, sizeof(RegionSegment));
  }
  state.segment = nullptr;
  state.recorders = collectors_named() ? 1 : 0;
}

bool is_open() { return node_index.load() != nullptr; }

bool open() {
  if (is_open()) return true;
  const std::scoped_lock lock(opening);
  if (is_open()) return true;
  const Undisturbed caller;
  auto* const slots = map_zeros<Index>();
  if (slots == nullptr) return false;
  auto* const shared =
      reinterpret_cast<RegionSegment*>(share_segment(SegmentKind::regions, sizeof(RegionSegment)));
  state.segment = shared != nullptr ? shared : map_zeros<RegionSegment>();
  if (state.segment == nullptr) {
    ::munmap(slots, sizeof(Index));
    return false;
  }
  if (shared == nullptr && collectors_named()) remove_recorder();
  state.ticks_are_ns = shared != nullptr ? shared->header.ticks_are_ns != 0 : needs_kernel_clock();
  tick_rate.emplace();
  state.recording_since_ticks = now_ticks();
  add_root();
  node_index = slots;
  return true;
}

void add_recorder() {
  if (!is_recording()) state.recording_since_ticks = now_ticks();
  ++state.recorders;
}

void remove_recorder() { --state.recorders; }

void note_exit() {
  if (is_open()) state.segment->header.exited_ticks.publish(now_ticks());
}

double seconds_per_tick() { return 1e-9 * (tick_rate && !state.ticks_are_ns ? tick_rate->ns_per_tick() : 1); }

std::uint32_t add_root() { return add_node(no_node, RegionKind::thread, ""); }

std::uint32_t find_or_add_child(std::uint32_t parent, RegionKind kind, const char* name) {
  const std::string_view kept(name, ::strnlen(name, most_region_name_bytes));
  if (node(parent).kind.get() == RegionKind::overflow) return no_node;
  if (node(parent).depth >= most_region_depth) {
    if (!warned_of_limit)
      warn_of_limit(kept,
                    "they lie more than " + std::to_string(most_region_depth) +
                        " deep. Look for a missing end, or mark only the outermost call of a recursion.");
    return no_node;
  }
  if (const std::uint32_t child = find_or_add(parent, kind, kept); child != no_node) return child;
  if (!warned_of_limit)
    warn_of_limit(kept, "there are too many different paths, so they count as " + quoted(overflow_name) +
                            ". Keep counters out of region names.");
  return find_or_add(parent, RegionKind::overflow, overflow_name);
}

}  // namespace jobcard::store
