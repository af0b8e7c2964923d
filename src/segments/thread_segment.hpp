#pragma once
// What the probe knows of a process's threads.

#include <array>

#include "segments/segment.hpp"

namespace jobcard {

enum class ThreadRole : std::uint32_t { other, openmp, mpi, gpu };

struct alignas(64) LiveThread {
  std::atomic<bool> taken;
  Shared<ThreadRole> role;
  Shared<std::int32_t> tid;  ///< 0 until it runs. It publishes the rest.
  Shared<std::int64_t> started_ticks;
  Shared<std::int64_t> work_ticks;  ///< In OpenMP's parallel regions, without its waits.
  Shared<std::int64_t> working_since_ticks;
  Shared<std::int64_t> team_ticks;  ///< Of all members of the teams that it led, until `team_since_ticks`.
  Shared<std::int64_t> team_since_ticks;
  Shared<std::int32_t> team_members;
  Shared<std::int64_t> cpu_at_exit_ns;  ///< If it was alive when the process called `exit`.
  void* (*routine)(void*);
  void* argument;
};

/// A thread's last words, so that one that lives between two samples is known too.
struct EndedThread {
  std::int32_t tid;
  ThreadRole role;
  std::int64_t started_ticks;
  std::int64_t ended_ticks;
  std::int64_t work_ticks;
  std::int64_t cpu_ns;
  std::int64_t system_us;
  std::int64_t voluntary_switches;
  std::int64_t involuntary_switches;
  std::int64_t minor_faults;
  std::int64_t major_faults;
  std::array<char, 16> name;
};

struct ThreadSegment {
  struct Obituary {
    Shared<std::int64_t> number;  ///< From 1, and 0 while it is being written.
    EndedThread thread;
  };

  SegmentHeader header;
  std::atomic<std::uint32_t> slots_used;
  std::atomic<std::int64_t> slots_free;
  std::atomic<std::int64_t> threads_started;
  std::atomic<std::int64_t> threads_ended;
  Shared<std::uint32_t> work_is_incomplete;
  std::atomic<std::int64_t> work_ticks_of_ended;
  std::atomic<std::int64_t> team_ticks_of_ended;
  std::atomic<std::int32_t> largest_team;
  std::array<LiveThread, 1U << 14> live;
  std::array<Obituary, 1U << 11> ended;  ///< A ring.
};

}  // namespace jobcard
