#pragma once
// Copying what unwinding needs out of another process's thread, which stands still only for that copy.

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <vector>

#include "model/result.hpp"

namespace jobcard {

inline constexpr const char* thread_has_ended = "it has ended";

struct ThreadImage {
  std::uint64_t instruction = 0;
  std::uint64_t stack_pointer = 0;
  std::map<int, std::uint64_t> registers{};  ///< By DWARF's numbers.
  std::vector<char> stack{};                 ///< From `stack_pointer` up. What lies beyond changes rarely.
};

/// Why this process cannot be attached to, in the error's `what`, if that shows beforehand.
Failure find_obstacle(pid_t pid);

/// A thread that waits in a call which a stop would cut short is not stopped, and gives fewer registers.
Result<ThreadImage> take_image(pid_t pid, pid_t tid);

/// Returns how many bytes were read.
std::size_t read_memory(pid_t tid, std::uint64_t address, void* bytes, std::size_t size);

/// "running", "sleeping in futex_wait". It needs no attaching.
std::string describe_kernel_state(pid_t pid, pid_t tid);

}  // namespace jobcard
