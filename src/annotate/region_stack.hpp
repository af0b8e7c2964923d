#pragma once

#include <optional>

#include "annotate/name_copy.hpp"
#include "annotate/node_store.hpp"

namespace jobcard {

/// One thread's open regions. From the outermost: those that are timed, those past a limit, and those begun
/// while nothing recorded. The last are only remembered, for a report may start while they are open.
class RegionStack {
 public:
  /// Of a region in the tree, from 1.
  using Depth = std::uint32_t;
  static constexpr Depth not_timed = 0;

  /// `hint` is a number that tends to come with this name, such as its address.
  Depth begin(RegionKind kind, const char* name, std::uint64_t hint) {
    return store::is_recording() ? begin_timed(kind, name, hint) : remember(kind, name);
  }
  Depth begin(RegionKind kind, const char* name) {
    return begin(kind, name, reinterpret_cast<std::uintptr_t>(name));
  }

  /// A null `name` stands for any.
  void end(RegionKind kind, const char* name) {
    if (remembered_count_ == 0 || store::is_recording()) return end_timed(kind, name);
    --remembered_count_;
  }

  /// For a C++ scope, whose name may be gone by its end. The depth shows what was left open inside it.
  void end_scope(Depth begun) {
    if (remembered_count_ == 0 || store::is_recording()) return end_timed_scope(begun);
    --remembered_count_;
  }

  /// Caliper counts the end of a value, as of an iteration, as a call of the region around it.
  void count_inner_end() const {
    if (store::is_recording() && is_plain()) store::node(innermost_).inner_ends.add(1);
  }

  /// Shows that the innermost region has iterations, before any has ended.
  void announce_iterations() const {
    if (store::is_recording() && is_plain()) store::node(innermost_).iterations_per_timing.set(1);
  }
  void count_iteration() const {
    if (!store::is_recording() || !is_plain()) return;
    RegionNode& loop = store::node(innermost_);
    loop.inner_ends.add(1);
    loop.untimed_iterations.add(1);
    if (loop.untimed_iterations.get() >= loop.iterations_per_timing.get()) time_iterations(loop);
  }

  /// Starts timing the remembered regions, from when recording began. False if nothing can be timed.
  bool catch_up();
  /// The name of the innermost open region of this kind or of any, or null.
  const char* innermost_name(std::optional<RegionKind> kind);
  /// As the thread ends. Another may then take over its tree.
  void end_all();
  /// In a forked child: remembers the open regions, and lets go of the parent's tree.
  void leave_tree();

 private:
  struct Remembered {
    RegionKind kind;
    NameCopy name;
  };

  [[nodiscard]] bool is_plain() const {
    return (remembered_count_ | untimed_count_ | doubtful_) == 0 && innermost_ != store::no_node;
  }
  /// Where this hint led last time. It is only a guess, since programs reuse their buffers.
  std::uint16_t& recent(std::uint64_t hint) {
    return recent_[((hint + (std::uint64_t{innermost_} << 20U)) * 0x9E3779B97F4A7C15U) >> (64 - recent_bits)];
  }
  Depth remember(RegionKind kind, const char* name) {
    if (remembered_count_++ >= remembered_.size()) return not_timed;
    Remembered& region = remembered_[remembered_count_ - 1];
    region.kind = kind;
    region.name.assign(name);
    return not_timed;
  }
  Depth enter(std::uint32_t position, std::int64_t now_ticks) {
    RegionNode& node = store::node(position);
    node.calls.add(1);
    node.inclusive.start(now_ticks);
    innermost_ = position;
    return node.depth;
  }
  void leave(std::int64_t now_ticks) {
    RegionNode& node = store::node(innermost_);
    node.inclusive.stop(now_ticks);
    innermost_ = node.parent.get();
  }

  [[gnu::noinline]] static void time_iterations(RegionNode& loop);
  Depth begin_timed(RegionKind kind, const char* name, std::uint64_t hint);
  void end_timed(RegionKind kind, const char* name);
  void end_timed_scope(Depth begun);
  [[gnu::noinline]] Depth begin_slowly(RegionKind kind, const char* name, std::uint64_t hint);
  [[gnu::noinline]] void end_slowly(RegionKind kind, const char* name);
  [[gnu::noinline]] void end_scope_slowly(Depth begun);
  /// Ends this open region and those inside it.
  void unwind(std::uint32_t position, std::int64_t now_ticks);
  std::uint32_t child_or_untimed(RegionKind kind, const char* name);
  [[nodiscard]] std::uint32_t find_open(RegionKind kind, const char* name) const;
  [[nodiscard]] bool has_timed_region() const;

  static constexpr unsigned recent_bits = 11;

  std::uint32_t innermost_ = store::no_node;  ///< The thread's root while no timed region is open.
  std::uint32_t remembered_count_ = 0;
  std::uint32_t untimed_count_ = 0;
  std::uint32_t doubtful_ = store::no_node;  ///< The innermost region, if an end just failed to match it.
  std::array<std::uint16_t, 1U << recent_bits> recent_{};
  std::array<Remembered, most_region_depth> remembered_;  ///< Its pages stay untouched until needed.
};

}  // namespace jobcard
