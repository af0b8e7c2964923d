#include "allocation/fleet.hpp"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>

#include "collector/for_job.hpp"
#include "collector/orders.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t launch_patience_us = 10 * second_us;
constexpr std::int64_t launch_patience_per_node_us = 5 * millisecond_us;
constexpr std::int64_t order_patience_us = 5 * second_us;

}  // namespace

void Fleet::spawn(const Invocation& invocation, bool holds_collectors) {
  auto process = Subprocess::start(invocation);
  if (!process) {
    complaint_ = process.error().what + ": " + process.error().cause;
    return;
  }
  ::fcntl(process->input.get(), F_SETFL, O_NONBLOCK);
  if (launcher_ == LauncherKind::pdsh) process->input.reset();
  children_.emplace_back(std::move(*process), holds_collectors);
}

void Fleet::spawn_collectors(StepWishes wishes) {
  for (std::size_t group = 0; group < plans_.size(); ++group) {
    const Reading het_group = plans_.size() > 1 ? Reading(static_cast<std::int64_t>(group)) : std::nullopt;
    if (launcher_ == LauncherKind::srun) spawn(launch_with_srun(plans_[group], het_group, wishes), true);
    if (launcher_ == LauncherKind::pdsh) spawn(launch_with_pdsh(plans_[group]), true);
    if (launcher_ == LauncherKind::this_node) spawn(launch_on_this_node(plans_[group]), true);
  }
}

void Fleet::launch(bool script_is_on_a_node) {
  std::int64_t nodes = 0;
  for (const AllocationPlan& plan : plans_) nodes += plan.job.nodes.value_or(1);
  if (launcher_ == LauncherKind::srun && step_would_block_others(order_patience_us)) {
    launcher_ = LauncherKind::this_node;
    if (nodes > 1 || !script_is_on_a_node) {
      warn_once(Error{"not recording", "before Slurm 22.05 our step would block the job's own",
                      "Use 'srun jobcard run COMMAND', or 'jobcard start --launcher pdsh'."}
                    .message());
      return;
    }
  }
  for (StepWishes wishes;; complaint_.clear()) {
    spawn_collectors(wishes);
    await_answers(nodes, launch_patience_us + nodes * launch_patience_per_node_us);
    if (answers_ > 0 || running() || launcher_ != LauncherKind::srun) break;
    const bool is_of_network = upper_case(complaint_).contains("NETWORK");
    if (is_of_network && std::exchange(wishes.no_network, false)) continue;
    if (plans_.front().job.gpus_on_first_node <= Reading(0) || !std::exchange(wishes.all_gpus, false)) break;
  }
  if (answers_ == nodes) return;
  const std::string extent = answers_ == 0 && !running() ? "not recording"
                                                         : "recording " + std::to_string(answers_) + " of " +
                                                               std::to_string(nodes) + " nodes";
  warn_once(Error{extent, complaint_.empty() ? "the others have not answered" : complaint_,
                  "The job is not affected."}
                .message());
}

void Fleet::send(std::string_view line) {
  const std::string numbered = order::with(std::to_string(++order_number_), line);
  answers_ = 0;
  if (launcher_ == LauncherKind::pdsh) {
    for (const AllocationPlan& plan : plans_) spawn(order_with_pdsh(plan, numbered), false);
    return;
  }
  for (const Child& child : children_) write_all(child.process.input.get(), numbered + "\n");
}

void Fleet::tell(std::string_view line) {
  send(line);
  await_answers(answering_, order_patience_us);
}

void Fleet::stop(std::string_view line) {
  send(line);
  const std::int64_t deadline_us = monotonic_us() + order_patience_us;
  while (running() && monotonic_us() < deadline_us) wait(deadline_us);
}

void Fleet::await_answers(std::int64_t expected, std::int64_t patience_us) {
  deadline_us_ = monotonic_us() + patience_us;
  while (answers_ < expected && running() && monotonic_us() < deadline_us_) wait(deadline_us_);
  answering_ = answers_;
}

bool Fleet::running() const {
  return std::ranges::any_of(children_, [](const Child& child) { return child.holds_collectors; });
}

bool Fleet::wait(std::int64_t deadline_us, const std::vector<int>& others) {
  std::vector<pollfd> watched;
  for (const Child& child : children_) {
    watched.push_back({child.output.descriptor(), POLLIN, 0});
    watched.push_back({child.errors.descriptor(), POLLIN, 0});
  }
  for (const int other : others) watched.push_back({other, POLLIN, 0});
  const timespec timeout = to_timespec(deadline_us - monotonic_us());
  ::ppoll(watched.data(), watched.size(), &timeout, nullptr);
  auto event = watched.begin();
  for (auto child = children_.begin(); child != children_.end();) {
    for (LineReader* reader : {&child->output, &child->errors}) {
      if (event++->revents != 0) reader->read_more([&](std::string_view line) { take_line(line); });
    }
    const bool ended = child->output.descriptor() < 0 && child->errors.descriptor() < 0;
    if (ended) child->process.wait();
    child = ended ? children_.erase(child) : std::next(child);
  }
  return std::any_of(event, watched.end(), [](const pollfd& other) { return other.revents != 0; });
}

void Fleet::take_line(std::string_view line) {
  const std::size_t at = line.find(answer_word);
  if (at == std::string_view::npos) {
    // The launcher reports a lost node at once, so the rest need not be given the full time.
    const std::string upper = upper_case(line);
    if (!upper.contains("ERROR") && !upper.contains("EXIT")) return;
    if (complaint_.empty()) complaint_ = trim(line).substr(0, 300);
    deadline_us_ = std::min(deadline_us_, monotonic_us() + 2 * second_us);
    return;
  }
  line.remove_prefix(at + answer_word.size());
  const std::string_view word = take_word(line);
  if (word == warning_word) {
    warn_once(std::string(trim(line)));
  } else if (parse_integer(word) == order_number_) {
    answering_ = std::max(answering_, ++answers_);
  }
}

void Fleet::warn_once(std::string message) {
  if (!std::exchange(has_warned_, true)) warning_ = std::move(message);
}

}  // namespace jobcard
