#pragma once
// The process's region segment, and how its nodes are found and made. Any thread may call these.

#include <atomic>
#include <cstdint>

#include "segments/region_segment.hpp"

namespace jobcard::store {

/// Node 0 is a root that no thread owns, so it can stand for none.
inline constexpr std::uint32_t no_node = 0;

/// What every annotation reads.
struct alignas(64) State {
  std::atomic<int> recorders;  ///< Started reports, and one for the collectors.
  std::atomic<std::int64_t> recording_since_ticks;
  RegionSegment* segment;  ///< Null until `open`.
  bool ticks_are_ns;
};
inline constinit State state{};

inline bool is_recording() { return state.recorders.load(std::memory_order_relaxed) != 0; }
inline std::int64_t now_ticks() { return read_ticks(state.ticks_are_ns); }
inline RegionNode& node(std::uint32_t position) { return state.segment->nodes[position]; }
inline const char* name_of(const RegionNode& node) { return &state.segment->names[node.name_offset.get()]; }

/// As a process starts or is forked. It leaves the parent's segment alone, and makes none yet.
void reset();
/// Shares a segment with the collectors, or else makes a private one. False if there is no memory for it.
bool open();
bool is_open();
void add_recorder();
void remove_recorder();
void note_exit();
double seconds_per_tick();

/// `no_node` if there is no room.
std::uint32_t add_root();

/// Only for the thread that owns `parent`. Past a limit it gives the parent's overflow node, or `no_node`.
std::uint32_t find_or_add_child(std::uint32_t parent, RegionKind kind, const char* name);

}  // namespace jobcard::store
