#include "probe/mpi_rank.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "inside/hand_over.hpp"
#include "inside/imports.hpp"
#include "inside/undisturbed.hpp"
#include "probe/mpi_calls.hpp"
#include "probe/mpi_names.hpp"
#include "probe/spin_lock.hpp"
#include "segments/message.hpp"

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
  own_lane->taken.store(0, std::memory_order_release);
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

int answer_of(void* query) {
  int answer = 0;
  call(query, &answer);
  return answer;
}

/// PMIx names each launch. Hydra does not, but starts a node's ranks from one process, which makes their
/// sockets.
std::uint32_t number_of_launch() {
  if (const char* name = std::getenv("PMIX_NAMESPACE")) {
    std::uint32_t hash = 0;
    for (; *name != '\0'; ++name) hash = (hash ^ static_cast<unsigned char>(*name)) * 16777619U;
    return hash;
  }
  const char* const socket = std::getenv("PMI_FD");
  const pid_t proxy =
      socket != nullptr ? own_users_peer(static_cast<int>(std::strtol(socket, nullptr, 10))) : 0;
  return proxy > 0 ? static_cast<std::uint32_t>(proxy) : 0;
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
    if (lane.taken.load(std::memory_order_relaxed) != 0 || lane.taken.exchange(1) != 0) continue;
    for (std::uint32_t seen = 0; seen < used && !segment->lanes_used.compare_exchange_weak(seen, used);) {
    }
    lane.tid.set(static_cast<std::int32_t>(::syscall(SYS_gettid)));
    ::pthread_setspecific(lane_key, &lane);
    return own_lane = &lane;
  }
  ++segment->calls_without_lane;
  return nullptr;
}

void notice_start() {
  MpiSegment* const segment = mpi_rank.segment;
  if (segment == nullptr || start_was_noticed || answer_of(real_mpi.initialized) == 0 ||
      answer_of(real_mpi.finalized) != 0 || start_was_noticed.exchange(true))
    return;
  const Undisturbed caller;
  segment->rank = MpiQueries::ask(real_mpi.comm_rank, real_mpi.library.world);
  segment->size = MpiQueries::ask(real_mpi.comm_size, real_mpi.library.world);
  segment->launch = number_of_launch();
  constexpr int thread_serialized = 2;  // In both families.
  segment->threads_take_turns = answer_of(real_mpi.query_thread) <= thread_serialized ? 1 : 0;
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
