#include "analysis/demand_sum.hpp"

#include <algorithm>

namespace jobcard {
namespace {

using Outcome = Demand::Outcome;

/// Slurm usually samples every 30 s, so a shorter task has no figures, and hides nothing large.
constexpr double sampled_after_s = 30;

void add_kills(Demand::Kills& sum, const Demand::Kills& more) {
  if (more.runs == 0) return;
  if (sum.runs == 0) sum.first_id = more.first_id;
  sum.runs += more.runs;
  sum.elapsed_s += more.elapsed_s;
  sum.limit = std::max(sum.limit, more.limit);
  sum.is_steps_own_limit = sum.is_steps_own_limit || more.is_steps_own_limit;
}

void raise(Demand& sum, const Demand& task, auto... members) {
  ((sum.*members = std::max(sum.*members, task.*members)), ...);
}

}  // namespace

void DemandSum::add(std::size_t position, const Demand& member) {
  const bool is_again = position < outcomes_.size();
  outcomes_.resize(std::max(outcomes_.size(), position + 1));
  outcomes_[position] = member.outcome;
  if (member.id.contains('_')) {
    if (member.elapsed_s) add_task(member);
    array_.restarted = array_.restarted || is_again;
    return;
  }
  components_.resize(outcomes_.size());
  components_[position] = member;
  components_[position].restarted = member.restarted || is_again;
}

void DemandSum::add_task(const Demand& task) {
  using D = Demand;
  if (!has_request_) {
    array_ = task;
    array_.runs = 0;
    array_.all_elapsed_s.reset();
    array_.out_of_memory = array_.out_of_time = {};
    has_request_ = true;
  }
  const auto request = [](const Demand& of) {
    return std::tie(of.nodes, of.cpus, of.gpus, of.partition_name);
  };
  requests_differ_ = requests_differ_ || request(task) != request(array_);
  ++array_.runs;
  add_known(array_.all_elapsed_s, task.elapsed_s);
  add_kills(array_.out_of_memory, task.out_of_memory);
  add_kills(array_.out_of_time, task.out_of_time);
  // What a failed task needed until then, a whole one needs too.
  raise(array_, task, &D::memory_bytes, &D::limit_s, &D::elapsed_s, &D::memory_at_most_bytes, &D::restarted,
        &D::busy_cpus, &D::wanted_cpus, &D::task_peak_cpus, &D::tasks, &D::used_nodes,
        &D::used_gpus_per_node);
  if (task.outcome != Outcome::completed) return;

  const bool is_first = !has_need_;
  has_need_ = true;
  array_.recorded = task.recorded && (is_first || array_.recorded);
  array_.is_steady = task.is_steady && (is_first || array_.is_steady);
  array_.is_serial = task.is_serial && (is_first || array_.is_serial);
  array_.gpu_percent = is_first ? task.gpu_percent : std::min(array_.gpu_percent, task.gpu_percent);
  const bool was_sampled = task.elapsed_s > sampled_after_s;
  lacks_cpu_ = lacks_cpu_ || (was_sampled && !(task.busy_cpus && task.tasks));
  lacks_memory_ = lacks_memory_ || (was_sampled && !task.memory_at_most_bytes);
}

/// A few failures say nothing either way. A task that was killed or is still to end may be the largest.
Outcome DemandSum::outcome_of_array() const {
  const auto count = [&](Outcome outcome) { return std::count(outcomes_.begin(), outcomes_.end(), outcome); };
  if (count(Outcome::unfinished) > 0) return Outcome::unfinished;
  if (requests_differ_ || count(Outcome::cut_short) + count(Outcome::timed_out) > 0)
    return Outcome::cut_short;
  return count(Outcome::completed) > count(Outcome::failed) ? Outcome::completed : Outcome::failed;
}

std::vector<Demand> DemandSum::finish(const std::string& id) && {
  if (components_.empty()) {
    array_.id = id;
    array_.scope = Demand::Scope::array;
    array_.outcome = outcome_of_array();
    array_.idle_node_names.clear();
    if (lacks_cpu_ || array_.outcome != Outcome::completed) {
      array_.busy_cpus = array_.wanted_cpus = std::nullopt;
      array_.used_nodes.reset();
    }
    if (lacks_memory_) array_.memory_at_most_bytes.reset();
    if (!array_.recorded) array_.task_peak_cpus.reset();
    return {std::move(array_)};
  }
  // Components end together.
  const Outcome worst = *std::ranges::max_element(outcomes_);
  const bool timed_out = std::count(outcomes_.begin(), outcomes_.end(), Outcome::timed_out) > 0;
  Figure elapsed_s;
  for (const Demand& component : components_) elapsed_s = std::max(elapsed_s, component.elapsed_s);
  for (Demand& component : components_) {
    if (component.scope == Demand::Scope::member) component.scope = Demand::Scope::component;
    component.outcome = worst;
    component.elapsed_s = elapsed_s;
    if (timed_out) component.out_of_time = {1, component.id, elapsed_s.value_or(0), component.limit_s};
  }
  return std::move(components_);
}

}  // namespace jobcard
