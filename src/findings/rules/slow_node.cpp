
#include <algorithm>
#include <set>

#include "findings/balance.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

using Names = std::set<std::string_view>;

Figure mean_clock_ghz(const JobSummary& job, const Names& slow, bool of_slow) {
  std::vector<MeterRecord> rows;
  for (const Snapshot& node : job.nodes) {
    if (slow.contains(node.run.node) == of_slow)
      rows.insert(rows.end(), node.meters.begin(), node.meters.end());
  }
  return summarise_meters(rows).clock_ghz;
}

bool is_host_name(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
  });
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  constexpr std::size_t most_nodes = 4;
  const auto balance = job.nodes.size() > 1 ? find_balance(job) : std::nullopt;
  if (!balance || balance->late.empty() || 100 * balance->imbalance_share < limits.imbalance_percent)
    return std::nullopt;
  Names slow;
  for (const MpiSummary::Rank* rank : balance->late) slow.insert(rank->node);
  if (slow.size() > std::clamp<std::size_t>(job.nodes.size() / 4, 1, most_nodes) ||
      !std::ranges::all_of(slow, is_host_name) ||
      std::any_of(balance->early.begin(), balance->early.end(),
                  [&](const auto* rank) { return slow.contains(rank->node); }))
    return std::nullopt;
  const Figure own_ghz = mean_clock_ghz(job, slow, true);
  const Figure other_ghz = mean_clock_ghz(job, slow, false);
  const bool slow_clock = percent_of(own_ghz, other_ghz).value_or(100) < limits.slow_clock_percent;
  // One late rank to a node, or the first ranks, more likely have more work.
  if (!slow_clock && (balance->late.size() < 2 * slow.size() || balance->late.front()->rank == 0))
    return std::nullopt;

  const std::vector<std::string> names(slow.begin(), slow.end());
  std::string excluded;
  for (const std::string& name : names) excluded += (excluded.empty() ? "" : ",") + name;
  Finding finding{
      formatted("All ranks on {} were late, and no others: they spent {} outside MPI, the rest {}.",
                list_names(names), format_duration(mean_outside_s(balance->late)),
                format_duration(mean_outside_s(balance->early))),
      "Run without it. If the same ranks are late again they have more work; if not, tell the administrators",
      {},
      share_of_job(job, balance->imbalance_share),
      numbers_of(balance->late)};
  if (slow_clock)
    finding.evidence += formatted(" Its CPUs ran at {} GHz, the others at {}.", format_number(own_ghz),
                                  format_number(other_ghz));
  finding.advice += is_slurm_job(job) ? ":" : ".";
  if (is_slurm_job(job)) finding.paste = {"#SBATCH --exclude=" + excluded};
  return finding;
}

}  // namespace

extern const Rule slow_node{"slow-node",
                            Judges::behaviour,
                            "mpi-imbalance,idle-cores,serial-phase",
                            "The job waits for one node",
                            "The ranks that the others wait for are exactly those of one node, or of a few "
                            "among many. The node may run at a "
                            "lower clock, have lost a memory channel, or reach storage slowly.\n"
                            "Work that is uneven in just that pattern looks the same. So without a slow "
                            "clock as proof, this takes at "
                            "least two ranks to a node, and is never said of rank 0's node.",
                            judge};

}  // namespace jobcard::rules
