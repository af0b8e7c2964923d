#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "allocation/control_process.hpp"
#include "cli/recording.hpp"
#include "collector/orders.hpp"
#include "collector/protocol.hpp"
#include "compat/ear_files.hpp"
#include "inquiry/own_job.hpp"
#include "model/scan.hpp"
#include "os/child.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/local_socket.hpp"
#include "site/plugin/node_recorder.hpp"
#include "site/plugin/plan_file.hpp"
#include "site/plugin/roles.hpp"
#include "wrapper/probe_variables.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

/// Set where we have changed the variables, and inherited by the steps that start from there. Its value
/// is "card" if the job will print one.
constexpr const char* plugin_variable = "JOBCARD_PLUGIN";

constexpr std::int64_t answer_patience_us = 5 * second_us;
constexpr std::int64_t output_patience_us = 8 * second_us;

/// Lets the tasks start, with these changes.
void release_tasks(const Variables& variables) {
  std::string text(1, '\0');
  for (const auto& [name, value] : variables) text.append(name).append("=").append(value).push_back('\0');
  send_message(plugin_channel, text.data(), text.size());
}

/// `with_probe` and its kin start from our own variables, which must not keep the tasks' preloads.
template <class Change>
Variables given_preloads(const std::string& preloads, Change change) {
  set_variables({{"LD_PRELOAD", preloads}});
  Variables variables = change();
  set_variables({{"LD_PRELOAD", ""}});
  return variables;
}

class Attendant {
 public:
  Attendant(const StepPlace& place, const StepOrders& orders, JobEnvironment job)
      : place_(place), orders_(orders), job_(std::move(job)) {}

  void run(const Descriptor& channel) {
    begin();
    release_tasks(variables_for_tasks());
    const auto wait_status = parse_number<int>(receive_text(channel, INT64_MAX));
    if (wait_status) end(*wait_status);
    for (const std::string& raw_id : plans_left_) remove_plan(raw_id);
  }

 private:
  [[nodiscard]] bool wishes(std::string_view wish) const { return list_contains(orders_.wishes, wish); }
  [[nodiscard]] bool is_script() const { return place_.step == "batch"; }
  [[nodiscard]] bool is_numbered() const { return parse_integer(place_.step).has_value(); }
  [[nodiscard]] bool is_first() const { return is_script() || variable("SLURM_PROCID") == "0"; }

  [[nodiscard]] bool has_card() const {
    if (settings_.quiet) return false;
    if (is_numbered() && wishes("step-cards")) return true;
    if (wishes("whole-job")) return wishes("card") || wishes("job-card");
    return is_numbered() && wishes("card") && variable(plugin_variable) != "card";
  }

  void begin() {
    StartOptions start = *resolve({}, settings_);
    // Before Slurm 23.02 only the controller knows the time limit, and only the job's card needs it.
    const bool needs_limit = has_card() && wishes("whole-job") && is_first() && !job_.limit_us;
    start.slurm_patience_us = needs_limit ? second_us : 0;
    const auto plans = make_plans(job_, start, read_clock_us(CLOCK_BOOTTIME).value_or(0));
    const auto own = std::ranges::find(plans, place_.raw_job_id, [](auto& plan) { return plan.job.raw_id; });
    if (own == plans.end()) return;
    const std::string socket = socket_of_plugin(place_.raw_job_id);
    // Slurm kills the extern step first when it ends a job, and the script's last.
    if (is_script()) give_order(socket, order::leave, answer_patience_us);
    if (wishes("whole-job")) start_recorder(*own);
    for (const AllocationPlan& plan : is_script() ? plans : std::vector<AllocationPlan>()) {
      if (plan.job.nodes <= Reading(1)) continue;
      leave_plan(plan);
      plans_left_.push_back(plan.job.raw_id);
    }
    recorder_ = connect_locally(socket);
    ask(order::with(order::begin_step, place_.step + " " + encode_plan(*own)));
  }

  /// In this step, unless the node has a keeper.
  void start_recorder(const AllocationPlan& plan) {
    RecorderSockets sockets{listen_locally(socket_of_plugin(place_.raw_job_id)), {}, -1};
    if (sockets.plugin) sockets.job = listen_locally(socket_of_job(place_.raw_job_id));
    SocketPair leash = local_socket_pair();
    if (sockets.job && ::fork() == 0) {
      sockets.owner = leash.theirs.get();
      let_go_of_all_but({sockets.plugin.get(), sockets.job.get(), sockets.owner});
      record_node(plan, is_script() ? 0 : place_.node_index, Seat::shared_step, std::move(sockets));
    }
    leash_ = std::move(leash.ours);
  }

  /// False if nobody records this node, or no longer.
  bool ask(const std::string& line) {
    const bool sent = recorder_ && send_message(recorder_.get(), line.data(), line.size());
    const std::string answer = sent ? receive_text(recorder_, monotonic_us() + answer_patience_us) : "";
    std::string_view rest = answer;
    if (!answer.empty()) folder_ = take_until(rest, '\0');
    warning_ = rest;
    return !answer.empty();
  }

  [[nodiscard]] Variables variables_for_tasks() const {
    const auto probe = wishes("probe") && settings_.probe ? find_probe() : Error{};
    Variables variables;
    if (probe && !folder_.empty()) {
      variables = given_preloads(orders_.preloads,
                                 [&] { return with_probe(*probe, inbox_of_job(job_.id()), false); });
      if (variable(plugin_variable).empty()) variables[plugin_variable] = "probe";
    }
    if (wishes("whole-job") && has_card()) variables[plugin_variable] = "card";
    return variables;
  }

  void end(int wait_status) {
    const bool ends_job = wishes("whole-job");
    const bool prints = has_card() && is_first();
    const bool writes_files = is_numbered() && !orders_.ear_prefix.empty();
    const std::string last_order =
        ends_job ? order::with(order::stop, std::to_string(wait_status)) : std::string(order::end_step);
    if (!ask(last_order)) {
      // If there was a recorder, `jobcard submit` has stopped it and printed the card.
      if (folder_.empty() && (prints || writes_files))
        warn("step " + place_.step + " was not recorded on " + host_name() +
             ". Beyond a script's own node, Slurm needs PrologFlags=Contain for that; or use 'jobcard run'.");
    } else if (!warning_.empty()) {
      if (is_first() && (prints || writes_files)) warn(warning_);
    } else {
      // A file server shows the other nodes only what was synced.
      if ((has_card() || writes_files) && !ends_job)
        give_order(socket_of_plugin(place_.raw_job_id), order::flush, 2 * second_us);
      if (writes_files) run_apart([&] { write_ear_files(); }, output_patience_us);
      if (prints) run_apart([&] { draw(wait_status); }, output_patience_us);
    }
    if (is_script() && wishes("comment") && !folder_.empty()) {
      let_go_of(STDERR_FILENO);
      run_apart([] { stop_command(true); }, output_patience_us);
    }
  }

  void write_ear_files() const {
    if (const Failure failure = append_ear_files({orders_.ear_prefix, folder_, place_.step, host_name()}))
      warn(failure->message());
  }

  void draw(int wait_status) const {
    if (wishes("whole-job")) {
      print_job_card(is_script() ? STDOUT_FILENO : STDERR_FILENO, job_, folder_, wait_status, settings_,
                     is_script() ? 0 : place_.nodes.value_or(0));
    } else if (const auto summary = summarise_own_job(job_, folder_, Selection{PartKind::step, place_.step},
                                                      wait_status, place_.nodes.value_or(0))) {
      print_card(STDERR_FILENO, *summary, {}, summary->job.id);
    }
  }

  const StepPlace& place_;
  const StepOrders& orders_;
  JobEnvironment job_;
  Settings settings_ = load_settings();
  Descriptor recorder_;
  Descriptor leash_;
  std::string folder_;
  std::string warning_;
  std::vector<std::string> plans_left_;
};

}  // namespace

void attend_step(const StepPlace& place, const StepOrders& orders) {
  // Slurm's commands, which we may run, must not keep the step waiting.
  ::fcntl(plugin_channel, F_SETFD, FD_CLOEXEC);
  const Descriptor channel(plugin_channel);
  if (!list_contains(orders.wishes, "record")) {
    release_tasks(given_preloads(orders.preloads, without_probe));
  } else if (auto job = read_job_environment()) {
    // Slurm should find nothing of ours left in the step, the collector's children included.
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    Attendant(place, orders, std::move(*job)).run(channel);
    while (::wait(nullptr) > 0) continue;
  }
  ::shutdown(plugin_channel, SHUT_RDWR);  // With contain_spank, slurmstepd has a copy of our end.
}

}  // namespace jobcard
