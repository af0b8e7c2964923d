#include "probe/mpi_rank.hpp"

#include <pthread.h>
#include <unistd.h>

#include "inside/hand_over.hpp"
#include "inside/imports.hpp"
#include "inside/undisturbed.hpp"
#include "probe/mpi_calls.hpp"
#include "probe/mpi_names.hpp"
#include "probe/spin_lock.hpp"

namespace jobcard {

MpiRank mpi_rank{};
constinit thread_local MpiLane* own_lane = nullptr;

namespace {

std::atomic<bool> setting_up;
std::atomic<bool> start_was_noticed;
pthread_key_t lane_key;

void free_lane(void* lane) {
  if (own_lane != lane) return;  // It is the parent's.
  own_lane->state.set(own_lane->state.get() & ~MpiLane::inside);
  own_lane->taken.store(false, std::memory_order_release);
  own_lane = nullptr;
}

void forget_in_child() {
  mpi_rank.segment = nullptr;
  mpi_rank.is_running = false;
  own_lane = nullptr;
  setting_up = false;
}

void open_segment() {
  if (::pthread_key_create(&lane_key, free_lane) != 0 ||
      ::pthread_atfork(nullptr, nullptr, forget_in_child) != 0)
    return;
  SegmentHeader* const header = share_segment(SegmentKind::mpi, sizeof(MpiSegment));
  if (header == nullptr) return;
  mpi_rank.ticks_are_ns = header->ticks_are_ns != 0;
  mpi_rank.segment = reinterpret_cast<MpiSegment*>(header);
}

[[gnu::destructor]] void note_exit() {
  MpiSegment* const segment = mpi_rank.segment;
  if (segment != nullptr && segment->header.pid == ::getpid())
    segment->header.exited_ticks.set(read_ticks(mpi_rank.ticks_are_ns));
}

/// The first MPI that is called is the one that we count.
bool accept_for_c(void* scope) {
  MpiQueries found{};
  if (!collectors_named() || !found.find(scope)) return false;
  pin_library(found.initialized);
  const SpinLock held(setting_up);
  if (real_mpi.initialized == nullptr) {
    real_mpi = found;
    open_segment();
  }
  return found.initialized == real_mpi.initialized;
}

/// A serial library may have Fortran stubs in a program that uses the real thing from C.
bool accept_for_fortran(void* scope) {
  return ::dlsym(scope, "pmpi_init_") != nullptr && accept_for_c(scope);
}

std::int32_t count_hidden_functions() {
  std::int32_t hidden = 0;
  for (std::size_t function = 0; function < mpi_functions.size(); ++function) {
    if (mpi_functions[function].kind != MpiKind::lifetime &&
        is_exported({static_cast<MpiFunction>(function), Spelling::c}) &&
        !is_in_probe(::dlsym(RTLD_DEFAULT, mpi_functions[function].name.data())))
      ++hidden;
  }
  return hidden;
}

void* take_unexported(const char* name, void* /*bound*/, const void* /*importer*/) {
  const auto site = site_of(name);
  return site && !is_exported(*site) ? hidden_entry_point(*site) : nullptr;
}

bool says_yes(void* query) {
  int answer = 0;
  call(query, &answer);
  return answer != 0;
}

}  // namespace

const NextDefinition::Binding& bind_mpi(NextDefinition& next, CallSite site, const void* caller) {
  return next.bind(caller, {symbol_of(site).data(), is_exported(site),
                            site.is_fortran() ? accept_for_fortran : accept_for_c});
}

MpiLane* take_lane() {
  MpiSegment* const segment = mpi_rank.segment;
  if (segment == nullptr) return nullptr;
  std::uint32_t used = 0;
  for (MpiLane& lane : segment->lanes) {
    ++used;
    if (lane.taken.load(std::memory_order_relaxed) || lane.taken.exchange(true)) continue;
    for (std::uint32_t seen = 0; seen < used && !segment->lanes_used.compare_exchange_weak(seen, used);) {
    }
    ::pthread_setspecific(lane_key, &lane);
    return own_lane = &lane;
  }
  ++segment->calls_without_lane;
  return nullptr;
}

void notice_start() {
  MpiSegment* const segment = mpi_rank.segment;
  if (segment == nullptr || start_was_noticed || !says_yes(real_mpi.initialized) ||
      says_yes(real_mpi.finalized) || start_was_noticed.exchange(true))
    return;
  const Undisturbed caller;
  segment->rank = MpiQueries::ask(real_mpi.comm_rank, real_mpi.library.world);
  segment->size = MpiQueries::ask(real_mpi.comm_size, real_mpi.library.world);
  segment->hidden_functions = count_hidden_functions();
  redirect_mpi_imports(take_unexported);
  segment->started_ticks.publish(read_ticks(mpi_rank.ticks_are_ns));
  mpi_rank.is_running = true;
}

void notice_stop() {
  if (MpiSegment* const segment = mpi_rank.segment; segment != nullptr && mpi_rank.is_running.exchange(false))
    segment->stopped_ticks.set(read_ticks(mpi_rank.ticks_are_ns));
}

}  // namespace jobcard
