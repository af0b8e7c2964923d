#include "annotate/this_thread.hpp"

#include <pthread.h>

#include <mutex>

#include "annotate/process.hpp"
#include "inside/undisturbed.hpp"

namespace jobcard {
namespace {

std::mutex spares_lock;
ThreadState* spares = nullptr;

void retire(void* state) {
  auto* const thread = static_cast<ThreadState*>(state);
  thread->regions.end_all();
  thread->values = {};
  thread->is_in_mpi = false;
  known_thread = nullptr;
  const std::scoped_lock lock(spares_lock);
  thread->next_spare = spares;
  spares = thread;
}

ThreadState* take_spare() {
  const std::scoped_lock lock(spares_lock);
  ThreadState* const spare = spares;
  if (spare != nullptr) spares = spare->next_spare;
  return spare;
}

}  // namespace

ThreadState& meet_thread() {
  const Undisturbed caller;
  static pthread_key_t key;
  static const bool has_key = ::pthread_key_create(&key, retire) == 0;
  ThreadState* const spare = take_spare();
  ThreadState* const thread = spare != nullptr ? spare : new ThreadState;
  known_thread = thread;
  if (has_key) ::pthread_setspecific(key, thread);
  initialise();
  return *thread;
}

void forget_other_threads() {
  new (&spares_lock) std::mutex;
  spares = nullptr;
  if (known_thread != nullptr) known_thread->regions.leave_tree();
}

}  // namespace jobcard
