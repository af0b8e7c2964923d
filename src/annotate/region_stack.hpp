#pragma once

#include <cstring>
#include <optional>

#include "annotate/name_copy.hpp"
#include "annotate/node_store.hpp"

namespace jobcard {

/// One thread's open regions. From the outermost: those that are timed, those past a limit, and those begun
/// while nothing recorded. The last are only remembered, for a report may start while they are open.
class RegionStack {
 public:
  void begin(RegionKind kind, const char* name) {
    if (!store::is_recording()) return remember(kind, name);
    if (is_plain()) {
      const std::uint32_t guess = recent(name);
      const RegionNode& node = store::node(guess);
      if (node.parent.get() == innermost_ && is_exactly(node, kind, name))
        return enter(guess, store::now_ticks());
    }
    begin_slowly(kind, name);
  }

  /// A null `name` stands for any.
  void end(RegionKind kind, const char* name) {
    if (remembered_count_ != 0 && !store::is_recording()) {
      --remembered_count_;
      return;
    }
    if (is_plain()) {
      const std::int64_t now_ticks = store::now_ticks();
      if (is_exactly(store::node(innermost_), kind, name)) return leave(now_ticks);
    }
    end_slowly(kind, name);
  }

  /// Caliper counts the end of an iteration, or of any other value, as a call of the region around it.
  void count_inner_end() const {
    if (store::is_recording() && is_plain()) store::node(innermost_).inner_ends.add(1);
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

  static bool is_exactly(const RegionNode& node, RegionKind kind, const char* name) {
    return node.kind.get() == kind && (name == nullptr || std::strcmp(store::name_of(node), name) == 0);
  }
  [[nodiscard]] bool is_plain() const {
    return (remembered_count_ | untimed_count_ | doubtful_) == 0 && innermost_ != store::no_node;
  }
  /// Where this address led last time. It is only a guess, since programs reuse their buffers.
  std::uint16_t& recent(const char* name) {
    const std::uint64_t key = reinterpret_cast<std::uintptr_t>(name) + (std::uint64_t{innermost_} << 20U);
    return recent_[(key * 0x9E3779B97F4A7C15U) >> (64 - recent_bits)];
  }
  void remember(RegionKind kind, const char* name) {
    if (remembered_count_++ >= remembered_.size()) return;
    Remembered& region = remembered_[remembered_count_ - 1];
    region.kind = kind;
    region.name.assign(name);
  }
  void enter(std::uint32_t position, std::int64_t now_ticks) {
    RegionNode& node = store::node(position);
    node.calls.add(1);
    node.inclusive.start(now_ticks);
    innermost_ = position;
  }
  void leave(std::int64_t now_ticks) {
    RegionNode& node = store::node(innermost_);
    node.inclusive.stop(now_ticks);
    innermost_ = node.parent.get();
  }

  void begin_slowly(RegionKind kind, const char* name);
  void end_slowly(RegionKind kind, const char* name);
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
