#include <poll.h>

#include <array>

#include "collector/orders.hpp"
#include "collector/protocol.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"
#include "recording/store.hpp"
#include "site/plugin/node_recorder.hpp"
#include "site/plugin/plan_file.hpp"
#include "site/plugin/roles.hpp"

namespace jobcard {
namespace {

/// A file server may hide a new file for a minute. A job that is not recorded costs a dozen look-ups.
constexpr std::int64_t first_look_us = 50 * millisecond_us;
constexpr std::int64_t last_look_us = 120 * second_us;

/// We know how many GPUs the job has on a node, but not which. A list of that length which names none selects
/// all that we may open if they are no more than that, and otherwise leaves only those that the job uses.
void announce_gpus(const JobComponent& job) {
  const std::int64_t even_share = job.gpus.value_or(0) / std::max<std::int64_t>(job.nodes.value_or(1), 1);
  const std::int64_t count = std::max(job.gpus_on_first_node.value_or(0), even_share);
  if (count < 1 || count > 1024) return;
  ::setenv("SLURM_JOB_GPUS", std::string(static_cast<std::size_t>(count - 1), ',').c_str(), 1);
}

class Keeper {
 public:
  explicit Keeper(const StepPlace& place)
      : place_(place), listener_(listen_locally(socket_of_plugin(place.raw_job_id))) {}

  void run() {
    die_of_sigterm(true);
    send_message(plugin_channel, "", 1);
    std::int64_t due_us = place_.nodes > Reading(1) ? first_look_us : INT64_MAX;
    while (listener_) {
      std::array<pollfd, 2> watched{{{plugin_channel, POLLIN, 0}, {listener_.get(), POLLIN, 0}}};
      const timespec timeout = to_timespec(std::min(due_us - age_us(), hour_us));
      ::ppoll(watched.data(), watched.size(), &timeout, nullptr);
      if (watched[0].revents != 0) return;
      if (watched[1].revents != 0) serve(accept_own_user(listener_));
      if (age_us() < due_us) continue;
      look_for_plan();
      record_if_possible({}, "");
      due_us = plan_ ? age_us() + second_us : 2 * due_us;
      if (!plan_ && due_us > last_look_us) due_us = INT64_MAX;
    }
  }

 private:
  [[nodiscard]] std::int64_t age_us() const { return monotonic_us() - start_us_; }

  void look_for_plan() {
    if (!plan_ && place_.nodes > Reading(1)) plan_ = find_plan(place_.raw_job_id, start_unix_us_);
  }

  /// Whoever gets no answer knows that we do not record.
  void serve(Descriptor caller) {
    if (!caller) return;
    const std::string line = receive_text(caller, monotonic_us() + second_us);
    std::string_view rest = line;
    const std::string_view verb = take_word(rest);
    if (verb == order::leave) return listener_.reset();
    // The script's plan goes first: a step's variables may give its own memory for the job's.
    look_for_plan();
    take_word(rest);
    if (!plan_ && verb == order::begin_step) plan_ = decode_plan(take_word(rest));
    record_if_possible(std::move(caller), line);
  }

  /// It is not while a collector of the script's runs here.
  void record_if_possible(Descriptor caller, const std::string& line) {
    Descriptor job_socket = plan_ ? listen_locally(socket_of_job(place_.raw_job_id)) : Descriptor();
    if (!job_socket) return;
    plan_->run_id = make_run_id(unix_time_us());
    plan_->start_unix_us = start_unix_us_;
    plan_->age_us = age_us();
    announce_gpus(plan_->job);
    record_node(*plan_, place_.node_index, Seat::extern_step,
                {std::move(listener_), std::move(job_socket), plugin_channel, std::move(caller), line});
  }

  const StepPlace& place_;
  std::int64_t start_us_ = monotonic_us();
  std::int64_t start_unix_us_ = unix_time_us();
  Descriptor listener_;
  std::optional<AllocationPlan> plan_;
};

}  // namespace

void keep_node(const StepPlace& place) {
  Keeper(place).run();
  ::_exit(0);
}

}  // namespace jobcard
