#include "allocation/control.hpp"

#include "allocation/control_process.hpp"
#include "collector/protocol.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"

namespace jobcard {
namespace {

/// Longer than any wait of the control process, on the largest machine.
constexpr std::int64_t answer_patience_us = 75 * second_us;

std::string socket_of_control(const std::string& job_id) {
  return std::string(protocol_name) + "/control/" + job_id.substr(0, job_id.find('+'));
}

}  // namespace

void JobRecording::exchange(const Descriptor& socket, std::string_view line) {
  const bool may_launch = line.starts_with(order::keep) || line == order::hold;
  send_message(socket.get(), line.data(), line.size());
  const std::string answer =
      receive_text(socket, monotonic_us() + (may_launch ? answer_patience_us : answer_patience_us / 5));
  std::string_view rest = answer;
  if (const std::string_view warning = take_until(rest, '\0'); !warning.empty()) warning_ = warning;
  if (!rest.empty()) folder_ = rest;
}

void JobRecording::connect_or_start(const JobEnvironment& job, const StartOptions& options,
                                    std::string_view line) {
  // Another command of the script may be starting or stopping it at this moment.
  for (int attempt = 0; attempt < 20 && folder_.empty(); ++attempt) {
    if (Descriptor listener = listen_locally(socket_of_control(job_id_)))
      start_control_process(job, options, std::move(listener));
    held_ = connect_locally(socket_of_control(job_id_));
    const std::int64_t asked_us = monotonic_us();
    if (held_) exchange(held_, line);
    if (monotonic_us() - asked_us >= answer_patience_us) break;
    if (folder_.empty()) wait_until(-1, 0, monotonic_us() + 10 * millisecond_us);
  }
  if (folder_.empty())
    warning_ =
        Error{"not recording", "the control process did not start", "The job is not affected."}.message();
}

void JobRecording::start(const JobEnvironment& job, const StartOptions& options) {
  connect_or_start(job, options, options.to_the_end ? order::keep_to_end : order::keep);
  held_.reset();
}

void JobRecording::hold(const JobEnvironment& job, const StartOptions& options) {
  connect_or_start(job, options, order::hold);
}

void JobRecording::let_go() {
  if (held_) exchange(held_, order::let_go);
  held_.reset();
}

bool JobRecording::tell(std::string_view line) {
  const Descriptor socket = connect_locally(socket_of_control(job_id_));
  if (socket) exchange(socket, line);
  return static_cast<bool>(socket);
}

}  // namespace jobcard
