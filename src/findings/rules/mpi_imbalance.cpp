
#include <cmath>

#include "findings/balance.hpp"
#include "findings/launcher.hpp"
#include "findings/rule.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard::rules {
namespace {

/// Ranks that run out of work may wait in MPI_Finalize, which is not counted as MPI time.
std::string how_they_waited(const JobSummary& job, const Balance& balance) {
  const Figure percent = mean_mpi_percent(balance.early);
  if (job.mpi.functions.empty() || percent < Figure(100 * balance.imbalance_share / 2))
    return "They finished early.";
  return formatted("They waited in MPI for {} of their time, most in {}.", format_percent(percent),
                   printable(job.mpi.functions.front().name));
}

/// The innermost region whose time differs between ranks nearly as much as any does.
std::string uneven_region(const JobSummary& job, double gap_s) {
  const RegionSummary* found = nullptr;
  for (const RegionSummary& region : job.regions) {
    const double spread_s = region.most_s.value_or(0) - region.least_s.value_or(0);
    if (spread_s >= gap_s / 2 && (found == nullptr || region.depth > found->depth)) found = &region;
  }
  if (found == nullptr) return "";
  return formatted(" Region '{}' took from {} to {}.", printable(found->name, 32),
                   format_duration(found->least_s), format_duration(found->most_s));
}

std::optional<Finding> judge(const JobSummary& job, const Thresholds& limits) {
  const auto balance = find_balance(job);
  if (!balance || balance->late.empty() || balance->early.empty() ||
      100 * balance->imbalance_share < limits.imbalance_percent)
    return std::nullopt;
  const Figure late_s = mean_outside_s(balance->late);
  const Figure early_s = mean_outside_s(balance->early);
  Finding finding{"", "", {}, share_of_job(job, balance->imbalance_share), numbers_of(balance->late)};
  finding.evidence = formatted(
      "{}{} spent {} outside MPI, the others {}. {}{}", capitalised(list_numbers("rank", finding.ranks)),
      finding.ranks.size() == 1 ? on_node(job, balance->late.front()->node) : "", format_duration(late_s),
      format_duration(early_s), how_they_waited(job, *balance), uneven_region(job, *late_s - *early_s));
  if (job.job.name == "lmp" || job.job.name.starts_with("lmp_")) {
    finding.advice = "Have LAMMPS divide the atoms evenly, before its run command:";
    finding.paste = {"balance 1.0 shift xyz 20 1.0"};
  } else if (balance->early.size() == 1 && balance->early.front()->rank == 0 &&
             balance->early.front()->percent > Figure(95)) {
    finding.advice = "Rank 0 seems only to hand out work. Give it more workers, or work of its own.";
  } else {
    const double enough = static_cast<double>(job.mpi.ranks.size()) * job.mpi.load_balance.value_or(1);
    finding.advice = "Divide the work more evenly. Until then, try only as many ranks as it keeps busy:";
    finding.paste = {launch_line(job, std::max<std::int64_t>(static_cast<std::int64_t>(enough), 1))};
  }
  return finding;
}

}  // namespace

extern const Rule mpi_imbalance{"mpi-imbalance",
                                Judges::behaviour,
                                "idle-cores,serial-phase",
                                "Most ranks wait for a few",
                                "A step of an MPI program ends when its slowest rank does. The ranks that "
                                "are named spent the longest outside "
                                "MPI, computing, reading or sleeping, and the others waited for them. "
                                "Waiting ranks spin, so their CPUs look "
                                "busy.\n"
                                "The cost is what an even division of the same work would save. 'jobcard "
                                "report --mpi' has every rank, and "
                                "--regions shows where the time differs. It is not judged where several "
                                "threads of a rank call MPI at once.",
                                judge};

}  // namespace jobcard::rules
