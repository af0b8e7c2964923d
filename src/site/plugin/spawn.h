#pragma once
// Starts libexec/jobcard/jobcard-plugin as the job's user. Nothing here waits for it.

#include <stdbool.h>
#include <sys/types.h>

#pragma GCC visibility push(hidden)

struct identity {
  uid_t user;
  gid_t group;
  gid_t* groups;
  int group_count;
};

/// Finds the program beside this library. Call it before either of the others.
void find_program(void);

/// From root's slurmstepd of the extern step: a child in that step's cgroups, with none of the job's
/// variables. `channel` becomes its descriptor 3, and it gets no other.
pid_t spawn_from_root(const struct identity* owner, char* const* words, int channel);

/// From a task that is the user's already: an orphan, which the task's program will never wait for.
void spawn_from_task(char* const* words, char* const* variables, int channel, bool keeps_output);

#pragma GCC visibility pop
