#pragma once
// What a running collector can be told: one line, on a local socket or through its launcher.

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "recording/reader.hpp"

namespace jobcard {

namespace order {
inline constexpr std::string_view look = "look";  ///< Something has started.
inline constexpr std::string_view ping = "ping";  ///< Does nothing.
inline constexpr std::string_view flush = "flush";
inline constexpr std::string_view mark = "mark";      ///< NAME, or nothing to end the mark.
inline constexpr std::string_view begin = "begin";    ///< NAME of a command.
inline constexpr std::string_view end = "end";        ///< The same NAME. Also flushes.
inline constexpr std::string_view exited = "exited";  ///< PID RANKS: one of a step's ranks here is a zombie.
inline constexpr std::string_view stop = "stop";      ///< The job's wait status, if it has ended.
inline constexpr std::string_view failed = "failed";  ///< A command has.
inline constexpr std::string_view hung = "hung";  ///< A command is about to be ended for it. Also flushes.

// For the Slurm plugin's collector alone.
inline constexpr std::string_view interval = "interval";  ///< MICROSECONDS from now on.
inline constexpr std::string_view follow =
    "follow";  ///< The same; the caller stays connected until a `stop`.
inline constexpr std::string_view stand_aside = "stand-aside";  ///< Lends the job's sockets to another.

inline std::string with(std::string_view verb, std::string_view argument) {
  return std::string(verb).append(" ").append(argument);
}
}  // namespace order

/// The sockets on which collectors take orders.
std::string socket_of_run(std::string_view run_id, std::string_view node);
/// `ancestor` is the wrapper, or the launcher of several.
std::string socket_below(pid_t ancestor);
std::string socket_of_job(std::string_view raw_job_id);
std::string socket_of_plugin(std::string_view raw_job_id);

/// The socket on which a whole job's collectors take segments. Its components share it, as they may a launch.
std::string inbox_of_job(std::string_view job_id);

/// Gives an order on a socket and waits until it is carried out, at most `patience_us`.
/// Nothing if nobody listens there; otherwise the recording's folder, or no text if it is late.
std::optional<std::string> give_order(const std::string& socket_name, std::string_view line,
                                      std::int64_t patience_us);

/// Whether a recording that has no ending yet is still being written. A collector on this node is
/// asked, and brings the file up to date first; for one elsewhere the file's age decides.
bool refresh_if_running(const Recording& recording);

}  // namespace jobcard
