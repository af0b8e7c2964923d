// The Slurm plugin. It reads options, starts jobcard-plugin as the job's user, and tells it when a step
// has ended. Every callback succeeds and every wait has a deadline, so no job fails and no node drains.

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <slurm/spank.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "spawn.h"

SPANK_PLUGIN(jobcard, 1)

// As in slurm.h, which a plugin should not need.
static const uint32_t interactive_step = 0xfffffffa;
static const uint32_t batch_step = 0xfffffffb;
static const uint32_t extern_step = 0xfffffffc;

enum { start_patience_ms = 4000, end_patience_ms = 5000, output_patience_ms = 15000 };
enum choice { unsaid, off, on };

/// Set by an srun that makes a job of its own.
static const char whole_job_variable[] = "SLURM_JOBCARD_WHOLE_JOB";

static struct {
  enum choice by_default, probe, card, comment, ear;
} site;

static struct {
  enum choice jobcard, ear, verbose;
  char ear_prefix[PATH_MAX];
} user;

static struct {
  uint32_t id;
  bool is_whole_job;
  int ours, theirs;  ///< The ends of the channel to the program.
  pid_t keeper;
  uint32_t tasks_left;
  int wait_status;
} step = {.ours = -1, .theirs = -1};

static enum choice parse_choice(const char* text) {
  if (strcmp(text, "on") == 0 || strcmp(text, "1") == 0) return on;
  return strcmp(text, "off") == 0 || strcmp(text, "0") == 0 ? off : unsaid;
}

static void read_site_argument(const char* word) {
  static const struct {
    const char* key;
    enum choice* value;
  } known[] = {{"default=", &site.by_default},
               {"probe=", &site.probe},
               {"card=", &site.card},
               {"comment=", &site.comment},
               {"ear=", &site.ear}};
  for (size_t index = 0; index < sizeof known / sizeof *known; ++index) {
    const size_t length = strlen(known[index].key);
    if (strncmp(word, known[index].key, length) != 0) continue;
    *known[index].value = parse_choice(word + length);
    if (*known[index].value != unsaid) return;
  }
  // Elsewhere this would land on a user's terminal.
  if (spank_context() == S_CTX_REMOTE || spank_context() == S_CTX_SLURMD) {
    slurm_error(
        "jobcard: ignoring '%s' in plugstack.conf. The arguments are default, probe, card, comment and "
        "ear, each with =on or =off.",
        word);
  }
}

enum option { jobcard_option, ear_option, verbose_option, user_db_option };

static int take_option(int option, const char* text, int remote) {
  if (text == NULL) text = "";
  if (option == user_db_option) {
    const bool fits = *text != '\0' && strlen(text) < sizeof user.ear_prefix;
    if (fits) memcpy(user.ear_prefix, text, strlen(text) + 1);
    if (!fits && !remote) slurm_error("jobcard: give the start of a path, such as metrics/run.");
    return fits || remote ? 0 : -1;
  }
  enum choice* const choices[] = {&user.jobcard, &user.ear, &user.verbose};
  *choices[option] = parse_choice(text);
  if (*choices[option] != unsaid || remote) return 0;
  slurm_error("jobcard: give %s.", option == verbose_option ? "0 or 1" : "on or off");
  return -1;
}

static struct spank_option options[] = {
    {"jobcard", "on|off", "record the job, with MPI and OpenMP, and print its card at the end; or do neither",
     1, jobcard_option, take_option},
    {"ear", "on|off", "record the job with jobcard, with MPI and OpenMP; or do not", 1, ear_option,
     take_option},
    {"ear-verbose", "0|1", "print each step's card on stderr", 1, verbose_option, take_option},
    {"ear-user-db", "PREFIX", "append each step's figures to PREFIX.NODE.time.csv", 1, user_db_option,
     take_option}};

/// Under sbatch --export=NONE, Slurm gives the batch step its options only in the form that srun inherits.
static void take_inherited_option(spank_t spank, int option) {
  static const char* const names[] = {"jobcard", "ear", "ear_verbose", "ear_user_db"};
  char name[64];
  char text[PATH_MAX];
  (void)snprintf(name, sizeof name, "SLURM_SPANK__SLURM_SPANK_OPTION_jobcard_%s", names[option]);
  if (spank_getenv(spank, name, text, sizeof text) == ESPANK_SUCCESS) take_option(option, text, true);
}

static enum choice users_choice(void) {
  if (user.jobcard != unsaid) return user.jobcard;
  if (user.ear != unsaid) return user.ear;
  return user.verbose == on || *user.ear_prefix != '\0' ? on : unsaid;
}

static bool is_on(void) { return (users_choice() != unsaid ? users_choice() : site.by_default) == on; }

static bool has_output(void) {
  return is_on() && (user.jobcard == on || user.verbose == on || *user.ear_prefix != '\0' || site.card == on);
}

static bool has_variable(spank_t spank, const char* name) {
  char value[2];
  return spank_getenv(spank, name, value, sizeof value) != ESPANK_ENV_NOEXIST;
}

static uint32_t number(spank_t spank, spank_item_t item) {
  uint32_t value = 0;
  spank_get_item(spank, item, &value);
  return value;
}

static long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/// Waits for `events`, or for the other side's end.
static void await(int descriptor, short events, int patience_ms) {
  struct pollfd watched = {descriptor, events, 0};
  const long deadline_ms = now_ms() + patience_ms;
  for (long left_ms = patience_ms; left_ms > 0; left_ms = deadline_ms - now_ms()) {
    if (poll(&watched, 1, (int)left_ms) >= 0 || errno != EINTR) return;
  }
}

static void let_go_of(int* descriptor) {
  if (*descriptor >= 0) close(*descriptor);
  *descriptor = -1;
}

/// Of srun, which does not tell us of its --jobid. In doubt it is no, and the step's end ends nothing more.
static bool makes_a_job(void) {
  static char words[65536];
  const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  const ssize_t size = read(file, words, sizeof words);
  if (file >= 0) close(file);
  return getenv("SLURM_JOB_ID") == NULL && getenv("SLURM_JOBID") == NULL && size > 0 &&
         memmem(words, (size_t)size, "--jobi", strlen("--jobi")) == NULL;
}

int slurm_spank_init(spank_t spank, int count, char** words) {
  for (int index = 0; index < count; ++index) read_site_argument(words[index]);
  if (spank_context() == S_CTX_SLURMD || spank_context() == S_CTX_JOB_SCRIPT) return 0;
  for (int option = 0; option <= (site.ear == on ? user_db_option : jobcard_option); ++option) {
    spank_option_register(spank, &options[option]);
    if (spank_context() == S_CTX_REMOTE) take_inherited_option(spank, option);
  }
  return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int count, char** words) {
  (void)count, (void)words;
  if (spank_context() == S_CTX_LOCAL && is_on() && makes_a_job()) {
    setenv(whole_job_variable, "1", 1);
  }
  if (spank_context() != S_CTX_REMOTE) return 0;
  step.id = number(spank, S_JOB_STEPID);
  step.is_whole_job = step.id == batch_step || (step.id == 0 && has_variable(spank, whole_job_variable));
  spank_unsetenv(spank, whole_job_variable);
  step.tasks_left = number(spank, S_JOB_LOCAL_TASK_COUNT);
  // The extern step is told none of the job's options. A step that is off may have a probe to take out.
  const bool has_work = step.id == extern_step || is_on() || has_variable(spank, "JOBCARD_PLUGIN");
  int ends[2];
  if (!has_work || number(spank, S_JOB_UID) == 0 || has_variable(spank, "JOBCARD_OWN_STEP") ||
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    return 0;
  }
  const int yes = 1;
  setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &yes, sizeof yes);
  step.ours = ends[0];
  step.theirs = ends[1];
  find_program();
  return 0;
}

static void start_keeper(spank_t spank) {
  struct identity owner = {number(spank, S_JOB_UID), (gid_t)-1, nullptr, 0};
  if (spank_get_item(spank, S_JOB_GID, &owner.group) != ESPANK_SUCCESS) return;
  spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &owner.groups, &owner.group_count);
  char place[64];
  (void)snprintf(place, sizeof place, "%u %u %u", number(spank, S_JOB_ID), number(spank, S_JOB_NODEID),
                 number(spank, S_JOB_NNODES));
  char* const words[] = {"jobcard-plugin", "keep", place, nullptr};
  step.keeper = spawn_from_root(&owner, words, step.theirs);
}

/// As root, in slurmstepd, once all tasks are forked. The extern step has this call alone.
int slurm_spank_task_post_fork(spank_t spank, int count, char** words) {
  (void)count, (void)words;
  const bool starts_keeper = step.theirs >= 0 && step.id == extern_step;
  if (starts_keeper) start_keeper(spank);
  let_go_of(&step.theirs);
  if (starts_keeper) await(step.ours, POLLIN, start_patience_ms);
  return 0;
}

static void start_attendant(spank_t spank) {
  char** all = nullptr;
  if (spank_get_item(spank, S_JOB_ENV, &all) != ESPANK_SUCCESS || all == NULL) return;
  size_t count = 0;
  while (all[count] != NULL) ++count;
  char** const variables = (char**)calloc(count + 1, sizeof *variables);
  if (variables == NULL) return;
  // The job's preloads are not for us, but the probe has to join them.
  static const char preload_is[] = "LD_PRELOAD=";
  char* preloads = "";
  for (char** next = variables; *all != NULL; ++all) {
    if (strncmp(*all, preload_is, strlen(preload_is)) == 0) {
      preloads = *all + strlen(preload_is);
    } else {
      *next++ = *all;
    }
  }
  char name[16];
  (void)snprintf(name, sizeof name, "%u", step.id);
  if (step.id == batch_step) (void)snprintf(name, sizeof name, "batch");
  if (step.id == interactive_step) (void)snprintf(name, sizeof name, "interactive");
  char place[64];
  (void)snprintf(place, sizeof place, "%u %u %u %s", number(spank, S_JOB_ID), number(spank, S_JOB_NODEID),
                 number(spank, S_JOB_NNODES), name);
  char wishes[96];
  (void)snprintf(wishes, sizeof wishes, "%s%s%s%s%s%s%s", is_on() ? "record," : "",
                 step.is_whole_job ? "whole-job," : "",
                 users_choice() == on || site.probe == on ? "probe," : "", user.jobcard == on ? "card," : "",
                 site.card == on ? "job-card," : "", user.verbose == on ? "step-cards," : "",
                 site.comment == on ? "comment," : "");
  char* const words[] = {"jobcard-plugin", "attend", place, wishes, user.ear_prefix, preloads, nullptr};
  spawn_from_task(words, variables, step.theirs, has_output());
  free((void*)variables);
}

/// The program's first message holds NAME=value entries, and every task peeks at it. No value unsets.
static void take_variables(spank_t spank) {
  static char text[16384];
  const ssize_t size = recv(step.ours, text, sizeof text, MSG_PEEK | MSG_DONTWAIT);
  if (size <= 0 || size == sizeof text) return;
  for (char *name = text, *next = nullptr; name < text + size; name = next) {
    next = name + strlen(name) + 1;
    char* const equals = strchr(name, '=');
    if (equals == NULL) continue;
    *equals = '\0';
    if (equals[1] == '\0') spank_unsetenv(spank, name);
    if (equals[1] != '\0') spank_setenv(spank, name, equals + 1, 1);
  }
}

/// As the user, in the task's own process and cgroups, just before its program.
int slurm_spank_task_init(spank_t spank, int count, char** words) {
  (void)count, (void)words;
  if (step.ours < 0) return 0;
  if (number(spank, S_TASK_ID) == 0) start_attendant(spank);
  let_go_of(&step.theirs);
  await(step.ours, POLLIN, start_patience_ms);
  take_variables(spank);
  let_go_of(&step.ours);
  return 0;
}

/// Becomes readable when the process that sent the first message has ended. -1 before Linux 5.3.
static int watch_attendant(void) {
  union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(struct ucred))];
  } control;
  struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
  if (recvmsg(step.ours, &message, MSG_PEEK | MSG_DONTWAIT) < 0 || message.msg_controllen < sizeof control)
    return -1;
  struct ucred sender;
  memcpy(&sender, CMSG_DATA(&control.header), sizeof sender);
  enum { pidfd_open_call = 434 };
  return (int)syscall(pidfd_open_call, sender.pid, 0);
}

/// As root, in slurmstepd. After the last call Slurm kills what is left of the step, so the program gets
/// a moment to finish. Root reads nothing that it says.
int slurm_spank_task_exit(spank_t spank, int count, char** words) {
  (void)count, (void)words;
  int status = 0;
  if (step.ours < 0 || spank_get_item(spank, S_TASK_EXIT_STATUS, &status) != ESPANK_SUCCESS) return 0;
  if (status > step.wait_status) step.wait_status = status;
  if (--step.tasks_left > 0) return 0;
  char text[16];
  const int length = snprintf(text, sizeof text, "%d", step.wait_status);
  // Slurm sleeps for a second if it finds a process left, even one that is just exiting.
  int ending = watch_attendant();
  const int patience_ms = has_output() ? output_patience_ms : end_patience_ms;
  if (send(step.ours, text, (size_t)length, MSG_DONTWAIT | MSG_NOSIGNAL) > 0) {
    await(ending >= 0 ? ending : step.ours, ending >= 0 ? POLLIN : POLLRDHUP, patience_ms);
    if (ending < 0) poll(nullptr, 0, 3);
  }
  let_go_of(&ending);
  return 0;
}

/// Slurm has killed the keeper by now, unless it tracks processes by their group.
int slurm_spank_exit(spank_t spank, int count, char** words) {
  (void)spank, (void)count, (void)words;
  if (step.keeper <= 0 || waitpid(step.keeper, nullptr, WNOHANG) != 0) return 0;
  shutdown(step.ours, SHUT_WR);
  await(step.ours, POLLRDHUP, end_patience_ms);
  if (waitpid(step.keeper, nullptr, WNOHANG) == 0) kill(step.keeper, SIGKILL);
  return 0;
}
