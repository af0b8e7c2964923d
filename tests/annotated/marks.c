/* A serial C99 program whose annotations are its arguments; see also script.h. */
#include <caliper/cali_datatracker.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "script.h"

static void use_every_macro(void) {
  CALI_MARK_FUNCTION_BEGIN;
  CALI_MARK_PHASE_BEGIN("phase");
  CALI_MARK_COMM_REGION_BEGIN("halo");
  CALI_WRAP_STATEMENT("statement", const char* const inside = cali_get_current_region_or("none"));
  CALI_MARK_COMM_REGION_END("halo");
  CALI_MARK_PHASE_END("phase");
  const cali_id_t solver = cali_create_attribute("solver", CALI_TYPE_STRING, CALI_ATTR_NESTED);
  cali_begin_string(solver, "cg");
  cali_set_string(solver, "gmres");
  cali_begin_int_byname("step", 3);
  cali_begin_int_byname("step", 4);
  cali_end_byname("step");
  const cali_variant_t name = cali_get(solver);
  printf("%s %s %d\n", inside, (const char*)cali_variant_get_data(&name),
         cali_variant_to_int(cali_get(cali_find_attribute("step")), NULL));
  cali_end(solver);
  const size_t extents[] = {2};
  CALI_DATATRACKER_TRACK(&name, sizeof name);
  CALI_DATATRACKER_TRACK_DIMENSIONAL(extents, sizeof *extents / 2, extents, 1);
  CALI_DATATRACKER_UNTRACK(&name);
  cali_set_global_string_byname("mesh", "cube");
  cali_set_global_int_byname("cells", -8);
  CALI_MARK_FUNCTION_END;
}

static void run_loops(int count) {
  CALI_MARK_LOOP_BEGIN(outer, "steps");
  for (int step = 0; step < count; ++step) {
    CALI_MARK_ITERATION_BEGIN(outer, step);
    CALI_MARK_LOOP_BEGIN(inner, "sweeps");
    for (int sweep = 0; sweep < 3; ++sweep) {
      CALI_MARK_ITERATION_BEGIN(inner, sweep);
      CALI_MARK_ITERATION_END(inner);
    }
    CALI_MARK_LOOP_END(inner);
    CALI_MARK_ITERATION_END(outer);
  }
  CALI_MARK_LOOP_END(outer);
}

static void make_up_names(int count) {
  char name[32];
  for (int number = 0; number < count; ++number) {
    (void)snprintf(name, sizeof name, "name %d", number);
    CALI_WRAP_STATEMENT(name, cali_begin_int_byname(name, number));
  }
}

static void descend(int depth) {
  for (int level = 0; level < depth; ++level) CALI_MARK_BEGIN("down");
  for (int level = 0; level < depth; ++level) CALI_MARK_END("down");
}

/* It leaves its outer region open. */
static void* work(void* nothing) {
  CALI_MARK_BEGIN("worker");
  for (int task = 0; task < 100; ++task) (CALI_MARK_BEGIN("task"), CALI_MARK_END("task"));
  return nothing;
}

static void run_threads(int count) {
  enum { at_once = 10 };
  pthread_t threads[at_once];
  for (int started = 0; started < count; started += at_once) {
    for (int i = 0; i < at_once; ++i) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < at_once; ++i) pthread_join(threads[i], NULL);
  }
}

/* The child goes on with the script, and then the parent. */
static void fork_and_wait(void) {
  (void)fflush(stdout);
  int status = 0;
  if (fork() != 0 && (wait(&status) < 0 || status != 0)) abort();
}

static void print_peak(void) {
  char line[256];
  FILE* const status = fopen("/proc/self/status", "r");
  if (status == NULL) abort();
  while (fgets(line, sizeof line, status) != NULL) {
    if (after(line, "VmHWM:")) printf("%s", line);
  }
  (void)fclose(status);
}

static bool obey_counted(const char* word) {
  static const struct {
    const char* command;
    void (*run)(int);
  } commands[] = {
      {"loops=", run_loops}, {"names=", make_up_names}, {"depth=", descend}, {"threads=", run_threads}};
  for (size_t i = 0; i < sizeof commands / sizeof *commands; ++i) {
    const char* const count = after(word, commands[i].command);
    if (count == NULL) continue;
    commands[i].run((int)strtol(count, NULL, 10));
    return true;
  }
  return false;
}

int main(int count, char** words) {
  for (int i = 1; i < count; ++i) {
    const char* const word = words[i];
    if (strcmp(word, "macros") == 0)
      use_every_macro();
    else if (strcmp(word, "fork") == 0)
      fork_and_wait();
    else if (strcmp(word, "peak") == 0)
      print_peak();
    else if (after(word, "setenv="))
      setenv("CALI_CONFIG", after(word, "setenv="), 1);
    else if (!obey_common(word) && !obey_counted(word))
      return 2;
  }
  return 0;
}
