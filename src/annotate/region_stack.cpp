#include "annotate/region_stack.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "annotate/messages.hpp"
#include "annotate/process.hpp"

namespace jobcard {
namespace {

constexpr int most_mismatch_warnings = 5;
std::atomic<int> mismatch_warnings;

/// Quicker than `matches`, and false for a name that was cut.
bool is_exactly(const RegionNode& node, RegionKind kind, const char* name) {
  return node.kind.get() == kind && (name == nullptr || std::strcmp(store::name_of(node), name) == 0);
}

bool matches(const RegionNode& node, RegionKind kind, const char* name) {
  return node.kind.get() == kind &&
         (name == nullptr || std::strncmp(store::name_of(node), name, most_region_name_bytes) == 0);
}

/// Either name may be null: an end need not give one, and no region may be open.
void warn_of_mismatch(const char* ended, const char* innermost, bool ended_is_open) {
  if (mismatch_warnings >= most_mismatch_warnings) return;
  const bool is_last = ++mismatch_warnings == most_mismatch_warnings;
  warn("Mismatched end of " + (ended != nullptr ? "region " + quoted(ended) : "a scope, loop or attribute") +
       ": " +
       (innermost != nullptr ? "the innermost open region is " + quoted(innermost) : "no region is open") +
       (ended_is_open ? ". Both end here." : ". This end is ignored.") +
       " End regions in reverse order, on the thread that began them." +
       (is_last ? " Further mismatches are not shown." : ""));
}

}  // namespace

bool RegionStack::has_timed_region() const {
  return innermost_ != store::no_node && store::node(innermost_).kind.get() != RegionKind::thread;
}

std::uint32_t RegionStack::find_open(RegionKind kind, const char* name) const {
  std::uint32_t position = innermost_;
  while (position != store::no_node && !matches(store::node(position), kind, name))
    position = store::node(position).parent.get();
  return position;
}

std::uint32_t RegionStack::child_or_untimed(RegionKind kind, const char* name) {
  const std::uint32_t child =
      untimed_count_ == 0 ? store::find_or_add_child(innermost_, kind, name) : store::no_node;
  if (child == store::no_node) ++untimed_count_;
  return child;
}

void RegionStack::time_iterations(RegionNode& loop) {
  // The clock costs several times what the rest of an iteration's marks do, so quick ones share a reading.
  constexpr std::int64_t quick_ticks = 20'000;
  constexpr std::uint8_t quick_iterations_per_timing = 128;
  const std::int64_t ticks = loop.inclusive.read(store::now_ticks()).ticks;
  const std::int64_t count = loop.untimed_iterations.get();
  const bool is_quick = ticks - loop.timed_ticks.get() < count * quick_ticks;
  loop.iterations_per_timing.set(is_quick ? quick_iterations_per_timing : 1);
  loop.untimed_iterations.set(0);
  loop.timed_ticks.set(ticks);
  loop.timed_iterations.publish(loop.timed_iterations.get() + count);
}

bool RegionStack::catch_up() {
  if (innermost_ == store::no_node && store::open() && store::is_recording()) innermost_ = store::add_root();
  if (innermost_ == store::no_node || !store::is_recording()) return false;
  const std::uint32_t count = std::exchange(remembered_count_, 0);
  const std::uint32_t named_count = std::min(count, most_region_depth);
  for (std::uint32_t level = 0; level < named_count; ++level) {
    const std::uint32_t child = child_or_untimed(remembered_[level].kind, remembered_[level].name.c_str());
    if (child != store::no_node) enter(child, store::state.recording_since_ticks);
  }
  untimed_count_ += count - named_count;
  return true;
}

RegionStack::Depth RegionStack::begin_timed(RegionKind kind, const char* name, std::uint64_t hint) {
  if (is_plain()) {
    const std::uint32_t guess = recent(hint);
    const RegionNode& node = store::node(guess);
    if (node.parent.get() == innermost_ && is_exactly(node, kind, name))
      return enter(guess, store::now_ticks());
  }
  return begin_slowly(kind, name, hint);
}

void RegionStack::end_timed(RegionKind kind, const char* name) {
  if (is_plain()) {
    const std::int64_t now_ticks = store::now_ticks();
    if (is_exactly(store::node(innermost_), kind, name)) return leave(now_ticks);
  }
  end_slowly(kind, name);
}

void RegionStack::end_timed_scope(Depth begun) {
  if (is_plain() && store::node(innermost_).depth == begun && begun != not_timed)
    return leave(store::now_ticks());
  end_scope_slowly(begun);
}

RegionStack::Depth RegionStack::begin_slowly(RegionKind kind, const char* name, std::uint64_t hint) {
  if (kind != RegionKind::mpi) note_first_use();
  if ((innermost_ == store::no_node || remembered_count_ != 0) && !catch_up()) return remember(kind, name);
  // If a region begins again right after an end that did not match it, that end was its own, misspelt.
  if (doubtful_ == innermost_ && matches(store::node(innermost_), kind, name)) leave(store::now_ticks());
  doubtful_ = store::no_node;
  const std::uint32_t child = child_or_untimed(kind, name);
  if (child == store::no_node) return not_timed;
  recent(hint) = static_cast<std::uint16_t>(child);
  return enter(child, store::now_ticks());
}

void RegionStack::end_slowly(RegionKind kind, const char* name) {
  // A forked child that only ends its parent's regions needs no segment.
  if (remembered_count_ != 0 && !(store::is_open() && catch_up())) {
    --remembered_count_;
    return;
  }
  if (untimed_count_ != 0) {
    --untimed_count_;
    return;
  }
  doubtful_ = store::no_node;
  if (!has_timed_region()) {
    if (store::is_recording()) warn_of_mismatch(name, nullptr, false);
    return;
  }
  const std::int64_t now_ticks = store::now_ticks();
  const RegionNode& innermost = store::node(innermost_);
  if (innermost.kind.get() == RegionKind::overflow || matches(innermost, kind, name)) return leave(now_ticks);
  const std::uint32_t ended = find_open(kind, name);
  const bool is_open = ended != store::no_node;
  warn_of_mismatch(is_open ? store::name_of(store::node(ended)) : name, store::name_of(innermost), is_open);
  if (is_open) return unwind(ended, now_ticks);
  doubtful_ = innermost_;
}

void RegionStack::end_scope_slowly(Depth begun) {
  if (begun == not_timed || remembered_count_ != 0 || untimed_count_ != 0 || !has_timed_region())
    return end_slowly(RegionKind::region, nullptr);
  doubtful_ = store::no_node;
  const std::int64_t now_ticks = store::now_ticks();
  const RegionNode& innermost = store::node(innermost_);
  if (innermost.depth < begun) return warn_of_mismatch(nullptr, store::name_of(innermost), false);
  std::uint32_t ended = innermost_;
  while (store::node(ended).depth > begun) ended = store::node(ended).parent.get();
  if (ended != innermost_)
    warn_of_mismatch(store::name_of(store::node(ended)), store::name_of(innermost), true);
  unwind(ended, now_ticks);
}

void RegionStack::unwind(std::uint32_t position, std::int64_t now_ticks) {
  while (innermost_ != store::node(position).parent.get()) leave(now_ticks);
}

const char* RegionStack::innermost_name(std::optional<RegionKind> kind) {
  for (std::uint32_t level = std::min(remembered_count_, most_region_depth); level-- > 0;) {
    if (!kind || remembered_[level].kind == kind) return remembered_[level].name.c_str();
  }
  if (!has_timed_region()) return nullptr;
  const std::uint32_t position = kind ? find_open(*kind, nullptr) : innermost_;
  return position != store::no_node ? store::name_of(store::node(position)) : nullptr;
}

void RegionStack::end_all() {
  remembered_count_ = untimed_count_ = 0;
  doubtful_ = store::no_node;
  while (has_timed_region()) leave(store::now_ticks());
}

void RegionStack::leave_tree() {
  const std::uint32_t timed_count = has_timed_region() ? store::node(innermost_).depth : 0;
  const std::uint32_t outer_count = timed_count + untimed_count_;
  if (outer_count != 0 && outer_count < most_region_depth) {
    const std::uint32_t kept_count = std::min(remembered_count_, most_region_depth - outer_count);
    std::copy_backward(remembered_.begin(), remembered_.begin() + kept_count,
                       remembered_.begin() + outer_count + kept_count);
  }
  const std::uint32_t total_count = outer_count + remembered_count_;
  for (std::uint32_t level = std::min(outer_count, most_region_depth); level-- > 0;) {
    // The names of untimed regions are lost, and any end matches an overflow node.
    const RegionNode& node = store::node(innermost_);
    remembered_[level].kind = level < timed_count ? node.kind.get() : RegionKind::overflow;
    remembered_[level].name.assign(level < timed_count ? store::name_of(node) : "");
    if (level < timed_count) innermost_ = node.parent.get();
  }
  remembered_count_ = total_count;
  untimed_count_ = 0;
  innermost_ = doubtful_ = store::no_node;
  recent_ = {};
}

}  // namespace jobcard
