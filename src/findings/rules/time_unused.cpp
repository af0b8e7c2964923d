
#include "findings/request_words.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

std::optional<Finding> judge(const Demand& demand, const Thresholds& limits) {
  if (!has_unused_time(demand, limits)) return std::nullopt;
  return Finding{formatted("{} took {} of its {}.", subject(demand, "longest"),
                           format_duration(demand.elapsed_s), format_duration(demand.limit_s)),
                 if_whole(demand, demand.under_slurm ? "Ask for less time, and it may start sooner."
                                                     : "Ask for less time.")};
}

}  // namespace

extern const Rule time_unused{
    "time-unused",
    Judges::request,
    "",
    "The time limit was far longer than the run",
    "Unused time is not charged, so this finding has no cost and comes last. But a scheduler plans with the "
    "limit: a short job fits into gaps that a long one must wait out.\n"
    "A job that was requeued is left alone, since it may have gone on from a checkpoint.",
    for_each_demand<judge>};

}  // namespace jobcard::rules
