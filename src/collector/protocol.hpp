#pragma once
// What a wrapper and its node's collector say to each other, over a local message socket.

#include <sys/socket.h>
#include <sys/types.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "sources/task_files.hpp"

namespace jobcard {

/// Part of every socket's name, so that two releases never talk to each other.
inline constexpr std::string_view protocol_name = "p1";

inline constexpr const char* collector_name = "jobcard-collect";
inline constexpr const char* control_name = "jobcard-control";
inline constexpr const char* gpu_reader_name = "jobcard-gpus";
inline constexpr const char* sentry_name = "jobcard-sentry";
inline constexpr const char* stack_reader_name = "jobcard-stacks";
/// Not named after us, or `pkill jobcard` would look like a signal to everyone.
inline constexpr const char* witness_name = "signal-witness";
inline bool is_own_process_name(std::string_view name) {
  return name == "jobcard" || name == collector_name || name == control_name || name == witness_name ||
         name == gpu_reader_name || name == sentry_name || name == stack_reader_name;
}

/// How long a rank that has ended waits for ranks that have not started, and rank 0 for the rest.
inline constexpr std::int64_t rank_patience_us = 5 * second_us;
/// How long the end of a job waits for a file system.
inline constexpr std::int64_t storage_patience_us = 3 * second_us;

/// The sum of what wait4 told a wrapper. It covers every descendant that was waited for.
struct ReapedUsage {
  CpuUsage cpu;
  IoCounts io;
  bool io_known = false;
  std::int64_t largest_resident_bytes = 0;
};

/// A wrapper sends its whole state each time, so a message that is lost costs nothing. With the first comes
/// the socket on which its command's processes hand over their segments, and with a later one
/// may come that of its GPU reader. Once welcomed, it also sends a CounterMessage for each hardware counter.
struct WrapperState {
  enum class Phase : std::int32_t {
    running,
    exited,  ///< The command is a zombie, whose last figures can still be read.
    reaped,
  };
  Phase phase = Phase::running;
  pid_t wrapper = 0;
  pid_t command = 0;
  std::int32_t wait_status = 0;
  std::int64_t rank = 0;
  std::int64_t start_monotonic_us = 0;
  std::int64_t end_monotonic_us = 0;
  std::int64_t own_cpu_us = 0;
  ReapedUsage reaped;
  /// The wrapper's children that are not the job: our helpers, and any that it inherited.
  std::array<pid_t, 32> bystanders{};
};

/// The first byte of a collector's message; the rest is its text.
enum class Reply : char {
  welcome = 'w',  ///< The recording's path.
  seen = 's',     ///< The zombie has been read.
  hold = 'h',     ///< Other ranks are awaited.
  release = 'r',  ///< Another wrapper will print the card.
  card = 'c',     ///< A piece of the final recording, for the wrapper that prints.
  warning = '!',
  done = 'd',
};

inline constexpr std::size_t longest_reply_bytes = 16384;

/// Never blocks, and raises no SIGPIPE.
inline bool send_message(int socket, const void* bytes, std::size_t size) {
  return ::send(socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

}  // namespace jobcard
