#include "collector/questions.hpp"

#include <poll.h>

#include <cerrno>

#include "collector/orders.hpp"
#include "collector/protocol.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t patience_us = 5 * second_us;
constexpr std::string_view end_of_census = "end";

std::string joined(std::initializer_list<std::string> fields) {
  std::string text;
  for (const std::string& field : fields) text.append(field).push_back('\0');
  return text;
}

std::string take_text(std::string_view& fields) { return std::string(take_until(fields, '\0')); }
Reading take_number(std::string_view& fields) { return parse_integer(take_until(fields, '\0')); }

bool send_by(const Descriptor& caller, std::string_view message, std::int64_t deadline_us) {
  while (!send_message(caller.get(), message.data(), message.size())) {
    if (errno != EAGAIN || !wait_until(caller.get(), POLLOUT, deadline_us)) return false;
  }
  return true;
}

}  // namespace

void answer_standing(const Descriptor& caller, const Standing& standing) {
  send_by(caller,
          joined({std::to_string(standing.stalled_us), std::to_string(standing.nodes),
                  std::to_string(standing.ranks_wrapped), standing.run_id, standing.folder}),
          0);
}

std::optional<Standing> ask_standing(const std::string& socket_name) {
  const std::string answer = give_order(socket_name, question::standing, patience_us).value_or("");
  std::string_view fields = answer;
  const Reading stalled_us = take_number(fields);
  if (!stalled_us) return std::nullopt;
  return Standing{*stalled_us, take_number(fields).value_or(1), take_number(fields).value_or(0),
                  take_text(fields), take_text(fields)};
}

void answer_census(const Descriptor& caller, const std::vector<Resident>& residents) {
  const std::int64_t deadline_us = monotonic_us() + second_us;
  for (const Resident& one : residents) {
    const std::string rank = one.rank ? std::to_string(*one.rank) : "";
    if (!send_by(caller, joined({std::to_string(one.pid), rank, one.step, one.call, one.region}),
                 deadline_us))
      return;
  }
  send_by(caller, end_of_census, deadline_us);
}

std::optional<std::vector<Resident>> ask_census(const std::string& socket_name) {
  const Descriptor socket = connect_locally(socket_name);
  const std::int64_t deadline_us = monotonic_us() + patience_us;
  if (!socket || !send_by(socket, question::census, deadline_us)) return std::nullopt;
  for (std::vector<Resident> residents;;) {
    const std::string message = receive_text(socket, deadline_us);
    if (message == end_of_census) return residents;
    std::string_view fields = message;
    const Reading pid = take_number(fields);
    if (pid <= Reading(0)) return std::nullopt;
    residents.push_back({static_cast<pid_t>(*pid), take_number(fields), take_text(fields), take_text(fields),
                         take_text(fields)});
  }
}

}  // namespace jobcard
