#include "collector/relay.hpp"

#include <poll.h>

#include <array>
#include <csignal>

#include "collector/for_job.hpp"
#include "collector/orders.hpp"
#include "collector/protocol.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/line_reader.hpp"
#include "os/local_socket.hpp"

namespace jobcard {

constexpr std::int64_t patience_us = 5 * second_us;

std::string folder_of_plugin(const std::string& raw_job_id) {
  return give_order(socket_of_plugin(raw_job_id), order::ping, patience_us).value_or("");
}

void relay_to_plugin(const CollectorPlan& plan, bool orders_on_stdin) {
  sigset_t all_but_term;
  sigfillset(&all_but_term);
  sigdelset(&all_but_term, SIGTERM);
  ::sigprocmask(SIG_SETMASK, &all_but_term, nullptr);
  const std::string socket = socket_of_plugin(plan.whole_job_id);
  const Descriptor collector = connect_locally(socket);
  const std::string follow = order::with(order::follow, std::to_string(plan.run.interval_us.value_or(0)));
  send_message(collector.get(), follow.data(), follow.size());
  const std::string greeting = receive_text(collector, monotonic_us() + patience_us);
  std::string_view warning = greeting;
  take_until(warning, '\0');
  if (!warning.empty()) answer_launcher(order::with(warning_word, warning));
  answer_launcher("0");

  LineReader input(orders_on_stdin ? STDIN_FILENO : -1);
  const auto pass_on = [&](std::string_view line) {
    const std::string_view number = take_until(line, ' ');
    if (give_order(socket, line, patience_us)) answer_launcher(number);
  };
  for (bool open = static_cast<bool>(collector); open;) {
    std::array<pollfd, 3> watched{
        {{input.descriptor(), POLLIN, 0}, {STDOUT_FILENO, 0, 0}, {collector.get(), POLLRDHUP, 0}}};
    ::poll(watched.data(), watched.size(), -1);
    open = watched[1].revents == 0 && watched[2].revents == 0 &&
           (watched[0].revents == 0 || input.read_more(pass_on));
  }
  ::_exit(0);
}

}  // namespace jobcard
