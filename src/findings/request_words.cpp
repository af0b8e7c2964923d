#include "findings/request_words.hpp"

#include "model/formatted.hpp"

namespace jobcard {

std::optional<Finding> judge_demands(const JobSummary& job, const Thresholds& limits, DemandJudge judge) {
  std::optional<Finding> dearest;
  Cost all;
  for (const Demand& demand : job.demands) {
    std::optional<Finding> finding = judge(demand, limits);
    if (!finding) continue;
    const Cost cost = finding->cost;
    all = {all.core_s + cost.core_s, all.gpu_s + cost.gpu_s, all.memory_gib_s + cost.memory_gib_s};
    if (!dearest ||
        std::tie(cost.core_s, cost.memory_gib_s) > std::tie(dearest->cost.core_s, dearest->cost.memory_gib_s))
      dearest = std::move(finding);
  }
  if (dearest) dearest->cost = all;
  return dearest;
}

std::string subject(const Demand& demand, std::string_view superlative) {
  if (demand.scope == Demand::Scope::array) return formatted("The array's {} task", superlative);
  if (demand.scope == Demand::Scope::component) return "Component " + demand.id;
  if (demand.scope >= Demand::Scope::command) return "This part of the job";
  return demand.under_slurm ? "The job" : "The run";
}

std::string subject(const Demand& demand, const Demand::Kills& kills) {
  if (demand.scope != Demand::Scope::array) return subject(demand, "");
  if (kills.runs == 1) return "Task " + kills.first_id;
  return formatted("Task {}, like {} more,", kills.first_id, kills.runs - 1);
}

std::string if_whole(const Demand& demand, const std::string& advice) {
  const std::string whole_id = demand.id.substr(0, demand.id.find_first_of("_+."));
  if (demand.scope >= Demand::Scope::member)
    return formatted("{} But this is only a part: 'jobcard report {}' sizes the whole job.", advice,
                     whole_id);
  return demand.outcome == Demand::Outcome::completed ? advice
                                                      : advice + " But see first how a whole run goes.";
}

Cost all_held(const Demand& demand, double seconds) {
  const double gib = as_figure(demand.memory_bytes).value_or(0) / (1024 * mebibyte);
  return {as_figure(demand.cpus).value_or(1) * seconds, as_figure(demand.gpus).value_or(0) * seconds,
          gib * static_cast<double>(demand.nodes) * seconds};
}

}  // namespace jobcard
