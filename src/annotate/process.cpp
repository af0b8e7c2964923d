#include "annotate/process.hpp"

#include <pthread.h>

#include "annotate/this_thread.hpp"

namespace jobcard {
namespace {

std::atomic<bool> initialised;

void in_forked_child() {
  forget_other_threads();
  store::reset();
}

[[gnu::constructor]] void on_load() {
  store::reset();
  ::pthread_atfork(nullptr, nullptr, in_forked_child);
}

[[gnu::destructor]] void on_exit() { store::note_exit(); }

}  // namespace

void initialise() { initialised = true; }
bool is_initialised() { return initialised; }

}  // namespace jobcard
