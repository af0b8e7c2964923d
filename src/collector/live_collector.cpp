#include "collector/live_collector.hpp"

#include <poll.h>

#include "collector/protocol.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"

namespace jobcard {

bool refresh_if_running(const Recording& recording) {
  const RunRecord& run = recording.snapshot.run;
  if (run.end_us || run.id.empty()) return false;
  if (run.socket_scope.empty() || run.socket_scope != local_socket_scope()) {
    // Several missed writes, with room for a file server's clock and cache.
    const std::int64_t longest_silence_us = 90 * second_us + 2 * run.interval_us.value_or(0);
    return unix_time_us() - recording.modified_unix_us < longest_silence_us;
  }
  const Descriptor collector = connect_locally(flush_socket_name(run.id));
  if (collector) wait_until(collector.get(), POLLIN, monotonic_us() + 2 * second_us);
  return static_cast<bool>(collector);
}

}  // namespace jobcard
