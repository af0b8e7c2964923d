#include "findings/diagnosis.hpp"

#include <algorithm>

#include "model/scan.hpp"

namespace jobcard {
namespace {

struct Candidate {
  const Rule* rule;
  Finding finding;
  double weight;
  bool is_symptom = false;
};

double weigh(const Cost& cost, const Thresholds& limits) {
  return cost.core_s + cost.gpu_s * limits.gpu_worth_cores + cost.memory_gib_s * limits.gib_worth_cores;
}

bool ran_long_enough(const JobSummary& job, Judges judges, const Thresholds& limits) {
  if (judges == Judges::ending) return true;
  // Under a second there are too few samples to tell behaviour, whoever asks.
  return job.job.elapsed_s >= Figure(judges == Judges::request
                                         ? limits.judge_after_s
                                         : std::max(limits.least_s(limits.shortest_run_s), 1.0));
}

/// A small fault does not excuse a large one, unless the same ranks are to blame: one slow rank holds up all.
bool explains(const Candidate& cause, const Candidate& symptom) {
  constexpr double least_part = 0.25;
  if (!list_contains(cause.rule->symptoms, symptom.rule->id)) return false;
  const auto& [ours, theirs] = std::tie(cause.finding.ranks, symptom.finding.ranks);
  return cause.weight >= least_part * symptom.weight ||
         (!theirs.empty() && std::ranges::includes(ours, theirs));
}

/// A cause is charged with its dearest symptom.
void hide_symptoms(std::vector<Candidate>& candidates) {
  const std::vector<Candidate> found = candidates;
  for (std::size_t cause = 0; cause < found.size(); ++cause) {
    for (std::size_t symptom = 0; symptom < found.size(); ++symptom) {
      if (!explains(found[cause], found[symptom])) continue;
      candidates[symptom].is_symptom = true;
      if (found[symptom].weight <= candidates[cause].weight) continue;
      candidates[cause].weight = found[symptom].weight;
      candidates[cause].finding.cost = found[symptom].finding.cost;
    }
  }
}

}  // namespace

Diagnosis diagnose(const JobSummary& job, const Policy& policy) {
  std::vector<Candidate> candidates;
  std::vector<std::string_view> found_ids;
  for (const Rule* rule : all_rules()) {
    if (!ran_long_enough(job, rule->judges, policy.limits)) continue;
    if (std::optional<Finding> finding = rule->judge(job, policy.limits)) {
      finding->id = found_ids.emplace_back(rule->id);
      const double weight = weigh(finding->cost, policy.limits);
      candidates.push_back({rule, std::move(*finding), weight});
    }
  }
  hide_symptoms(candidates);
  std::ranges::stable_sort(
      candidates, [](const Candidate& left, const Candidate& right) { return left.weight > right.weight; });
  Diagnosis diagnosis;
  diagnosis.is_too_short_to_judge = !ran_long_enough(job, Judges::request, policy.limits);
  for (Candidate& candidate : candidates) {
    if (!candidate.is_symptom &&
        std::count(policy.silenced.begin(), policy.silenced.end(), candidate.rule->id) == 0)
      diagnosis.findings.push_back(std::move(candidate.finding));
  }
  diagnosis.suggested = suggest(job, found_ids, diagnosis.findings, policy.limits);
  return diagnosis;
}

}  // namespace jobcard
