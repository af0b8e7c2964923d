// LLVM's and Intel's runtimes tell a tool what their threads do, through OpenMP's own interface, OMPT.

#include <algorithm>
#include <cstdlib>

#include "inside/hand_over.hpp"
#include "probe/next_definition.hpp"
#include "probe/threads.hpp"

namespace jobcard {
namespace {

// The standard fixes these numbers and signatures.
constexpr int task_schedule_event = 6;
constexpr int implicit_task_event = 7;
constexpr int sync_region_wait_event = 16;
constexpr int scope_begins = 1;
constexpr int initial_task_flag = 1;

/// The word that the runtime keeps for us with each task. It starts as zero.
struct Task {
  std::uint32_t is_waiting;
  std::int32_t led_threads;
};

using Function = void (*)();
struct Tool {
  int (*initialize)(Function (*lookup)(const char* name), int device, void* data);
  void (*finalize)(void* data);
  std::uint64_t data;
};

constinit thread_local int regions_entered = 0;

void on_implicit_task(int endpoint, void* /*region*/, Task* task, unsigned threads, unsigned index,
                      int flags) {
  if ((flags & initial_task_flag) != 0) return;
  if (endpoint == scope_begins) {
    *task = {0, index == 0 ? static_cast<std::int32_t>(threads) : 0};
    if (task->led_threads > 0) change_team(task->led_threads, regions_entered > 0);
  } else if (task != nullptr && task->led_threads > 0) {
    change_team(-task->led_threads, regions_entered > 1);
  }
  regions_entered = endpoint == scope_begins ? regions_entered + 1 : std::max(regions_entered - 1, 0);
  set_working(regions_entered > 0);
}

void on_wait(int /*kind*/, int endpoint, void* /*region*/, Task* task, const void* /*caller*/) {
  if (task != nullptr) task->is_waiting = endpoint == scope_begins ? 1 : 0;
  set_working(regions_entered > 0 && endpoint != scope_begins);
}

void on_task_schedule(Task* /*before*/, int /*status*/, Task* next) {
  if (next != nullptr) set_working(regions_entered > 0 && next->is_waiting == 0);
}

int initialize(Function (*lookup)(const char* name), int /*device*/, void* /*data*/) {
  auto* const set_callback = reinterpret_cast<int (*)(int, Function)>(lookup("ompt_set_callback"));
  if (set_callback == nullptr) return 0;
  set_callback(implicit_task_event, reinterpret_cast<Function>(on_implicit_task));
  set_callback(sync_region_wait_event, reinterpret_cast<Function>(on_wait));
  set_callback(task_schedule_event, reinterpret_cast<Function>(on_task_schedule));
  return 1;
}

}  // namespace

/// A runtime takes one tool, so any other goes first.
JOBCARD_EXPORT void* ompt_start_tool(unsigned version, const char* runtime) {
  static Tool tool{initialize, [](void*) {}, 0};
  auto* const next = reinterpret_cast<decltype(&ompt_start_tool)>(::dlsym(RTLD_NEXT, "ompt_start_tool"));
  ::dlerror();
  if (void* const other = next != nullptr ? next(version, runtime) : nullptr) return other;
  // Under ThreadSanitizer the runtime loads a tool of its own, without which it reports false races.
  const bool wanted = collectors_named() && std::getenv("OMP_TOOL_LIBRARIES") == nullptr &&
                      ::dlsym(RTLD_DEFAULT, "__tsan_init") == nullptr;
  ::dlerror();
  return wanted ? &tool : nullptr;
}

}  // namespace jobcard
