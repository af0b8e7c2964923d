// GCC's runtime has no interface for tools, so we stand between it and the code that GCC makes.

#include <array>
#include <utility>

#include "probe/next_definition.hpp"
#include "probe/threads.hpp"
#include "probe/words.hpp"

namespace jobcard {
namespace {

using Body = void (*)(void* data);

constinit thread_local const void* running_body = nullptr;

/// A caller gets all of these functions from one runtime. The thread that enters a region finds out which, so
/// that its workers never have to ask the loader.
[[gnu::noinline]] void* bind(NextDefinition& next, const char* name, const void* caller) {
  static NextDefinition runtimes;
  const NextDefinition::Binding* runtime = runtimes.known(caller);
  if (runtime == nullptr) runtime = &runtimes.bind(caller, {"GOMP_barrier"});
  return next.bind(caller, {.name = name, .library = runtime->target}).target;
}

template <class... Arguments>
Word pass_on(NextDefinition& next, const char* name, const void* caller, Arguments... arguments) {
  // A body that ends with a call into the runtime seems to make it from where we called the body.
  if (is_in_probe(caller)) caller = running_body;
  const NextDefinition::Binding* const known = next.known(caller);
  void* const target = known != nullptr ? known->target : bind(next, name, caller);
  return reinterpret_cast<Word (*)(Arguments...)>(target)(arguments...);
}

/// The clock stands while the runtime has the thread, except where that runs a body.
template <class... Arguments>
Word wait_in(NextDefinition& next, const char* name, const void* caller, Arguments... arguments) {
  const bool was_working = set_working(false);
  const Word result = pass_on(next, name, caller, arguments...);
  set_working(was_working);
  return result;
}

void work(Body body, void* data) {
  const void* const outer = std::exchange(running_body, reinterpret_cast<const void*>(body));
  const bool was_working = set_working(true);
  body(data);
  set_working(was_working);
  running_body = outer;
}

struct Region {
  Word reductions;  ///< Where GOMP_parallel_reductions looks for them.
  Body body;
  void* data;
  const void* const* leader = &running_body;
  bool is_nested = running_body != nullptr;
  unsigned changes_before = team_changes();
  int size = 0;

  static void run(void* opaque) {
    Region& region = *static_cast<Region*>(opaque);
    // LLVM's runtime serves GCC's code too, and has then announced the team itself.
    if (region.leader == &running_body && region.changes_before == team_changes()) {
      static NextDefinition next;
      region.size =
          static_cast<int>(pass_on(next, "omp_get_num_threads", reinterpret_cast<const void*>(region.body)));
      change_team(region.size, region.is_nested);
    }
    work(region.body, region.data);
  }

  template <class... Arguments>
  Word enter(NextDefinition& next, const char* name, Arguments... arguments) {
    const Word result = wait_in(next, name, reinterpret_cast<const void*>(body), &run, this, arguments...);
    if (size > 0) change_team(-size, is_nested);
    return result;
  }
};

/// The runtime copies and writes into a task's data, so its body cannot travel there. Each gets a
/// function of ours to itself.
std::array<std::atomic<Body>, 256> task_bodies;

template <std::size_t index>
void run_task(void* data) {
  work(task_bodies[index].load(std::memory_order_relaxed), data);
}

template <std::size_t first, std::size_t count>
Body task_runner(std::size_t index) {
  if constexpr (count == 1) {
    return run_task<first>;
  } else {
    return index < first + count / 2 ? task_runner<first, count / 2>(index)
                                     : task_runner<first + count / 2, count / 2>(index);
  }
}

/// Tasks run at barriers too, where they would count as waiting.
Body timed_task(Body body) {
  if (!is_working()) return body;
  for (std::size_t tries = 0; tries < task_bodies.size(); ++tries) {
    const std::size_t index = (reinterpret_cast<Word>(body) / 16 + tries) % task_bodies.size();
    Body found = task_bodies[index].load(std::memory_order_relaxed);
    if (found == nullptr && task_bodies[index].compare_exchange_strong(found, body)) found = body;
    if (found == body) return task_runner<0, task_bodies.size()>(index);
  }
  give_up_timing_work();
  return body;
}

}  // namespace

// Each takes as many words as the longest of its kind. Passing on some that were not given is harmless.
#define JOBCARD_REGION(name, reductions)                                         \
  JOBCARD_EXPORT Word name(Body body, void* data, JOBCARD_WORDS_6(Word)) {       \
    static NextDefinition next;                                                  \
    return Region{reductions, body, data}.enter(next, #name, JOBCARD_WORDS_6()); \
  }
#define JOBCARD_TASK_LOOP(name)                                                                             \
  JOBCARD_EXPORT Word name(Body body, JOBCARD_WORDS_10(Word)) {                                             \
    static NextDefinition next;                                                                             \
    return wait_in(next, #name, reinterpret_cast<const void*>(body), timed_task(body), JOBCARD_WORDS_10()); \
  }
#define JOBCARD_WAIT(name)                                          \
  JOBCARD_EXPORT Word name(Word word) {                             \
    static NextDefinition next;                                     \
    return wait_in(next, #name, __builtin_return_address(0), word); \
  }

JOBCARD_REGION(GOMP_parallel, 0)
JOBCARD_REGION(GOMP_parallel_reductions, *static_cast<Word*>(data))
JOBCARD_REGION(GOMP_parallel_sections, 0)
JOBCARD_REGION(GOMP_parallel_loop_static, 0)
JOBCARD_REGION(GOMP_parallel_loop_dynamic, 0)
JOBCARD_REGION(GOMP_parallel_loop_guided, 0)
JOBCARD_REGION(GOMP_parallel_loop_runtime, 0)
JOBCARD_REGION(GOMP_parallel_loop_nonmonotonic_dynamic, 0)
JOBCARD_REGION(GOMP_parallel_loop_nonmonotonic_guided, 0)
JOBCARD_REGION(GOMP_parallel_loop_nonmonotonic_runtime, 0)
JOBCARD_REGION(GOMP_parallel_loop_maybe_nonmonotonic_runtime, 0)

/// A task that may not be deferred first waits for those that it depends on.
JOBCARD_EXPORT Word GOMP_task(Body body, Word data, Word copy, Word bytes, Word alignment, bool may_defer,
                              JOBCARD_WORDS_5(Word)) {
  static NextDefinition next;
  const Body timed = timed_task(body);
  const bool was_working = may_defer ? false : set_working(false);
  const Word result = pass_on(next, "GOMP_task", reinterpret_cast<const void*>(body), timed, data, copy,
                              bytes, alignment, may_defer, JOBCARD_WORDS_5());
  if (was_working) set_working(true);
  return result;
}
JOBCARD_TASK_LOOP(GOMP_taskloop)
JOBCARD_TASK_LOOP(GOMP_taskloop_ull)

JOBCARD_WAIT(GOMP_barrier)
JOBCARD_WAIT(GOMP_barrier_cancel)
JOBCARD_WAIT(GOMP_loop_end)
JOBCARD_WAIT(GOMP_loop_end_cancel)
JOBCARD_WAIT(GOMP_sections_end)
JOBCARD_WAIT(GOMP_sections_end_cancel)
JOBCARD_WAIT(GOMP_single_copy_start)
JOBCARD_WAIT(GOMP_single_copy_end)
JOBCARD_WAIT(GOMP_taskwait)
JOBCARD_WAIT(GOMP_taskwait_depend)
JOBCARD_WAIT(GOMP_taskgroup_end)

}  // namespace jobcard
