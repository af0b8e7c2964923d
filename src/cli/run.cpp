#include <cerrno>

#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "collector/orders.hpp"
#include "collector/relay.hpp"
#include "inquiry/own_job.hpp"
#include "model/launchers.hpp"
#include "model/printable.hpp"
#include "os/child.hpp"
#include "os/environment.hpp"
#include "sentry/sentry.hpp"
#include "sources/launch.hpp"
#include "wrapper/command.hpp"
#include "wrapper/probe_variables.hpp"
#include "wrapper/warning.hpp"
#include "wrapper/wrapper.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t card_patience_us = 10 * second_us;
constexpr std::int64_t order_patience_us = 2 * second_us;

Result<std::int64_t> parse_cpus(std::string_view text) {
  const auto cpus = parse_number<int>(trim(text));
  if (cpus.value_or(0) < 1)
    return Error{"'" + std::string(text) + "' is not a number of CPUs", "", "Give a whole number from 1 up."};
  return std::int64_t{*cpus};
}

/// Zero is Slurm's way of naming no amount, and leaves the request unknown.
Failure read_option(Reading& amount, std::string_view flag, const std::optional<std::string>& text,
                    Result<std::int64_t> (*parse)(std::string_view)) {
  if (!text) return std::nullopt;
  const auto value = parse(*text);
  if (!value) return Error{std::string(flag), value.error().what, value.error().remedy};
  if (*value > 0) amount = *value;
  return std::nullopt;
}

Result<HangOrders> read_hang_orders(const RunOptions& options, const Settings& settings) {
  const Thresholds& limits = settings.policy.limits;
  const double hang_s = std::min(limits.least_s(limits.hang_s), 1e9);
  HangOrders orders{options.on_hang.value_or(""), static_cast<std::int64_t>(hang_s * 1e6), {}};
  if (options.on_hang && trim(orders.command).empty())
    return Error{"--on-hang", "the command is empty", "Try --on-hang 'jobcard stacks \"$JOBCARD_JOB\"'."};
  if (!options.kill_on_hang) return orders;
  const auto patience_us = parse_hang_duration(*options.kill_on_hang);
  if (!patience_us) return patience_us.error();
  orders.kill_after_us = *patience_us;
  return orders;
}

/// One `jobcard run`, in whichever position it finds itself.
class Run {
 public:
  Run(WrapperPlan plan, StartOptions start, HangOrders hang, bool quiet, const RunOptions& options)
      : plan_(std::move(plan)),
        start_(std::move(start)),
        hang_(std::move(hang)),
        quiet_(quiet),
        details_(options.details),
        take_summary_(options.take_summary) {}

  int carry_out() {
    if (plan_.output.empty() && is_inside_a_run()) return as_part_of_enclosing_run();
    if (!job_ && plan_.program() == "srun") return without_recording();
    if (!job_) return with_own_collector();

    const bool launches = is_launcher(plan_.program());
    if (launch_ && (launch_->ranks > Reading(1) || !launches)) {
      for (const JobComponent& component : job_->components) {
        if (joins_recording_of(component)) return as_rank_of_recorded_job(component);
      }
      return with_own_collector();
    }
    if (launches || (job_->on_a_node && (spans_nodes(*job_) || JobRecording(job_->id()).tell(order::ping))))
      return in_recorded_job(true);
    if (!plan_.output.empty() || folder_of_plugin(job_->components.front().raw_id).empty())
      return with_own_collector();
    start_.launcher = LauncherKind::this_node;
    return in_recorded_job(true);
  }

 private:
  /// The plugin records unasked, so it must not cost a rank its --output or --interval.
  [[nodiscard]] bool joins_recording_of(const JobComponent& component) const {
    if (!plan_.output.empty() && !folder_of_plugin(component.raw_id).empty()) return false;
    give_order(socket_of_plugin(component.raw_id),
               order::with(order::interval, std::to_string(start_.interval_us)), order_patience_us);
    return give_order(socket_of_job(component.raw_id), order::look, order_patience_us).has_value();
  }

  [[nodiscard]] int without_recording() const {
    warn(
        "not recording, since the job has no nodes to watch yet. Put jobcard after srun: srun [OPTIONS] "
        "jobcard run COMMAND");
    return become_command();
  }

  [[nodiscard]] int as_part_of_enclosing_run() const {
    if (wants_summary() && speaks_for_its_launch())
      warn("the 'jobcard run' around this one records the command. For a card of its own, add --output.");
    if (!plan_.probe) set_variables(without_probe());
    return become_command();
  }

  [[nodiscard]] int become_command() const {
    if (hang_.any() && speaks_for_its_launch())
      warn("ignoring --on-hang and --kill-on-hang: they belong on the 'jobcard run' that records.");
    ::execvp(plan_.arguments[0], plan_.arguments);
    return report_exec_error(plan_.arguments[0], errno);
  }

  [[nodiscard]] bool is_slurms_task() const {
    return launch_ && !job_->step.empty() && parse_integer(variable("SLURM_PROCID")) == launch_->rank &&
           variable("OMPI_COMM_WORLD_RANK").empty() && variable("MPI_LOCALNRANKS").empty();
  }

  void describe_job() {
    RunRecord& run = plan_.run;
    const JobComponent& component = job_->component(variable("SLURM_JOB_ID"));
    run.job_id = component.id;
    run.cluster = job_->cluster;
    run.attempt = job_->attempt;
    note_request(run, component);
    if (is_slurms_task()) {
      run.step = job_->step;
      run.nodes = parse_integer(variable("SLURM_STEP_NUM_NODES"));
    }
    if (!run.requested_cpus) run.requested_cpus = job_->cpus_here;
    if (!run.requested_memory_bytes) run.requested_memory_bytes = component.memory_bytes(job_->cpus_here);
  }

  int with_own_collector() {
    if (job_ && job_->on_a_node) describe_job();
    post_sentry("");
    const WrapperOutcome outcome = wrap(plan_);
    const auto draw = [&] {
      auto own = outcome.card.empty() ? read_recording(*outcome.remains, Depth::card)
                                      : parse_recording(outcome.card, "the recording");
      if (!own) return;  // The warning has been given.
      if (outcome.saved) own->path = path_of_run(outcome.folder, own->snapshot.run);
      const JobSummary summary = summarise_own_launch(std::move(*own), outcome.saved ? outcome.folder : "");
      present(summary, {}, outcome.saved ? target_for(summary.job.id) : "");
    };
    if (wants_summary() && (!outcome.card.empty() || outcome.remains)) run_apart(draw, card_patience_us);
    end(outcome.wait_status);
  }

  /// The card is of the time that the command took, on all the job's nodes.
  int in_recorded_job(bool may_start) {
    JobRecording recording(job_->id());
    const Selection command{PartKind::command, host_name() + ":" + std::to_string(::getpid()) + " " +
                                                   printable(plan_.program(), 100)};
    if (may_start) recording.hold(*job_, start_);
    const bool recorded = recording.tell(order::with(order::begin, command.name));
    pass_on_warning(recording);
    warn_of_unused_options(recording.folder());
    plan_.other_collector = {job_->id(),
                             [&](pid_t) { recording.tell(order::with(order::end, command.name)); }};
    if (recorded) post_sentry(recording.folder());
    const int wait_status = wrap(plan_).wait_status;
    if (recorded && wait_status != 0) recording.tell(order::failed);
    recording.let_go();
    pass_on_warning(recording);
    if (recorded) draw_from_job(recording.folder(), command, wait_status, 0);
    end(wait_status);
  }

  int as_rank_of_recorded_job(const JobComponent& component) {
    // The plugin's recording has no control process until someone needs one.
    if (launch_->rank == 0 && !is_slurms_task())
      return in_recorded_job(!folder_of_plugin(component.raw_id).empty());
    const std::string ranks_here = std::to_string(launch_->ranks_on_node.value_or(1));
    const auto show_zombie = [&](pid_t command) {
      if (is_slurms_task())
        give_order(socket_of_job(component.raw_id),
                   order::with(order::exited, std::to_string(command) + " " + ranks_here), order_patience_us);
    };
    plan_.other_collector = {job_->id(), show_zombie};
    if (launch_->rank == 0 && hang_.any())
      post_sentry(give_order(socket_of_job(component.raw_id), order::ping, order_patience_us).value_or(""));
    const int wait_status = wrap(plan_).wait_status;
    if (launch_->rank == 0 && wants_summary()) {
      const std::string folder =
          give_order(socket_of_job(component.raw_id), order::ping, order_patience_us).value_or("");
      draw_from_job(folder, {PartKind::step, job_->step}, wait_status,
                    parse_integer(variable("SLURM_STEP_NUM_NODES")).value_or(0));
    }
    end(wait_status);
  }

  /// `job_folder` is that of the whole job's recording, if the command is part of one.
  void post_sentry(const std::string& job_folder) {
    if (hang_.any() && speaks_for_its_launch())
      sentry_ = Sentry(
          hang_, {job_ && (job_->on_a_node || !job_folder.empty()) ? job_ : std::nullopt, job_folder,
                  job_ && is_slurms_task() && launch_->ranks > Reading(1) ? job_->step : "", plan_.output});
  }

  [[noreturn]] void end(int wait_status) {
    sentry_.dismiss();
    end_like(wait_status);
  }

  void warn_of_unused_options(const std::string& folder) {
    const RunRecord& run = plan_.run;
    if (run.requested_cpus || run.requested_memory_bytes || run.requested_time_us)
      warn("ignoring --cpus, --mem and --time: the card is judged against what Slurm allocated.");
    if (!records_where_asked(plan_.output, folder)) plan_.output.clear();
  }

  void draw_from_job(const std::string& folder, const Selection& selection, int wait_status,
                     std::int64_t nodes) const {
    const auto draw = [&] {
      const auto summary = summarise_own_job(*job_, folder, selection, wait_status, nodes);
      if (summary) present(*summary, selection, target_for(summary->job.id));
    };
    if (wants_summary()) run_apart(draw, card_patience_us);
  }

  [[nodiscard]] bool wants_summary() const { return !quiet_ || take_summary_; }

  void present(const JobSummary& summary, const std::optional<Selection>& part,
               const std::string& target) const {
    if (!quiet_) print_card(STDERR_FILENO, summary, details_, target);
    if (take_summary_) take_summary_(summary, part);
  }

  [[nodiscard]] std::string target_for(const std::string& id) const {
    return plan_.output.empty() ? id : plan_.output;
  }

  WrapperPlan plan_;
  StartOptions start_;
  HangOrders hang_;
  Sentry sentry_;
  bool quiet_;
  Details details_;
  decltype(RunOptions::take_summary) take_summary_;
  std::optional<JobEnvironment> job_ = read_job_environment();
  std::optional<Launch> launch_ = job_ ? read_launch(SystemRoot(), ::getpid()) : std::nullopt;
};

}  // namespace

int run_command(const RunOptions& options) {
  const Settings settings = load_settings_aloud();
  const auto start = resolve(options.record, settings);
  if (!start) return fail(start.error(), run_usage_status);
  WrapperPlan plan{options.command, {}, start->store, start->output, start->hardware_root};
  plan.run.interval_us = start->interval_us;
  plan.counters = settings.counters;
  for (const Failure& failure :
       {read_option(plan.run.requested_cpus, "--cpus", options.cpus, parse_cpus),
        read_option(plan.run.requested_memory_bytes, "--mem", options.memory, parse_memory_request),
        read_option(plan.run.requested_time_us, "--time", options.time, parse_time_request)}) {
    if (failure) return fail(*failure, run_usage_status);
  }
  const auto hang = read_hang_orders(options, settings);
  if (!hang) return fail(hang.error(), run_usage_status);
  if (settings.probe && !options.no_probe) plan.probe = find_probe_aloud();
  return Run(std::move(plan), *start, *hang, options.quiet || settings.quiet, options).carry_out();
}

}  // namespace jobcard
