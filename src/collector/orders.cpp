#include "collector/orders.hpp"

#include "collector/protocol.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"

namespace jobcard {

std::string socket_of_run(std::string_view run_id, std::string_view node) {
  return std::string(protocol_name).append("/run/").append(run_id).append("/").append(node);
}

std::string socket_below(pid_t ancestor) {
  return std::string(protocol_name) + "/below/" + std::to_string(ancestor);
}

std::string socket_of_job(std::string_view raw_job_id) {
  return std::string(protocol_name).append("/job/").append(raw_job_id);
}

std::string socket_of_plugin(std::string_view raw_job_id) {
  return std::string(protocol_name).append("/plugin/").append(raw_job_id);
}

std::string inbox_of_job(std::string_view job_id) {
  return std::string(protocol_name).append("/inbox/job/").append(job_id.substr(0, job_id.find('+')));
}

std::optional<std::string> give_order(const std::string& socket_name, std::string_view line,
                                      std::int64_t patience_us) {
  const Descriptor socket = connect_locally(socket_name);
  if (!socket) return std::nullopt;
  send_message(socket.get(), line.data(), line.size());
  return receive_text(socket, monotonic_us() + patience_us);
}

bool refresh_if_running(const Recording& recording) {
  const RunRecord& run = recording.snapshot.run;
  if (run.end_us || run.node.empty()) return false;
  static const std::string scope = local_socket_scope();
  if (run.socket_scope.empty() || run.socket_scope != scope) {
    // Several missed writes, with room for a file server's clock and cache.
    const std::int64_t longest_silence_us = 90 * second_us + 2 * run.interval_us.value_or(0);
    return !run.terminated_us && unix_time_us() - recording.modified_unix_us < longest_silence_us;
  }
  return give_order(socket_of_run(run.id, run.node), order::flush, 2 * second_us).has_value();
}

}  // namespace jobcard
