#include "annotate/process.hpp"

#include <caliper/cali_datatracker.h>
#include <caliper/cali_functions.h>
#include <pthread.h>

#include <cstdlib>

#include "annotate/attributes.hpp"
#include "annotate/loop_log.hpp"
#include "annotate/messages.hpp"
#include "annotate/mpi_hooks.hpp"
#include "annotate/session.hpp"
#include "annotate/symbols.hpp"
#include "annotate/this_thread.hpp"

namespace jobcard {
namespace {

constexpr std::array<const char*, 2> service_settings{"CALI_SERVICES_ENABLE", "CALI_CONFIG_PROFILE"};

std::atomic<bool> is_initialised;
std::atomic<bool> has_been_used;

void warn_of_services(const char* key, const char* value) {
  if (key == nullptr || value == nullptr || *value == '\0') return;
  for (const std::string_view setting : service_settings) {
    if (setting == key)
      warn(std::string(key) +
           " has no effect: jobcard's Caliper library has no services. Use CALI_CONFIG=runtime-report.");
  }
}

void before_fork() { process_values().lock.lock(); }
void in_parent() { process_values().lock.unlock(); }

void in_child() {
  process_values().lock.unlock();
  Session::after_fork();
  loops::forget_logs();
  forget_mpi_recorders();
  forget_other_threads();
  store::reset();
}

/// Not at first use, since a rank without regions must still join the others' report.
[[gnu::constructor]] void on_load() {
  store::reset();
  start_gather_clock();
  add_standard_attributes();
  ::pthread_atfork(before_fork, in_parent, in_child);
  Session::with([](Session& session) { session.read_environment(); });
  allow_opening_libraries();
}

[[gnu::destructor]] void on_unload() {
  store::note_exit();
  Session::with([](Session& session) { session.before_exit(); });
}

}  // namespace

void initialise() {
  if (is_initialised.exchange(true)) return;
  Session::with([](Session& session) {
    for (const char* key : service_settings) warn_of_services(key, std::getenv(key));
    session.read_environment();
    session.renew_hooks();
  });
}

void note_first_use() {
  if (has_been_used) return;
  Session::with([](Session& session) {
    // The flag comes last, so that no other thread begins a region that would be forgotten.
    if (!has_been_used) session.forget_early_mpi();
    has_been_used = true;
  });
}

}  // namespace jobcard

void cali_init() {
  jobcard::initialise();
  jobcard::note_first_use();
}

int cali_is_initialized() { return jobcard::is_initialised ? 1 : 0; }
const char* cali_caliper_version() { return CALIPER_VERSION; }
void cali_config_set(const char* key, const char* value) { jobcard::warn_of_services(key, value); }
void cali_config_preset(const char* key, const char* value) { jobcard::warn_of_services(key, value); }
void cali_config_allow_read_env(int /*allow*/) {}
void cali_flush(int /*options*/) {}
void cali_datatracker_track(const void* /*block*/, const char* /*label*/, size_t /*bytes*/) {}
void cali_datatracker_track_dimensional(const void* /*block*/, const char* /*label*/,
                                        size_t /*element_bytes*/, const size_t* /*extents*/,
                                        size_t /*extent_count*/) {}
void cali_datatracker_untrack(const void* /*block*/) {}

// Its header would bring in the mpi.h of whichever MPI the compiler finds.
CALI_FUNCTION void cali_mpi_init() {
  jobcard::initialise();
  jobcard::Session::with([](jobcard::Session& session) { session.renew_hooks(); });
}
