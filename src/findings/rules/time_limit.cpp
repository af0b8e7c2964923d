
#include "findings/request_lines.hpp"
#include "findings/request_words.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

std::string advice_for(const Demand& demand, const Thresholds& limits) {
  if (!demand.limit_s || demand.scope >= Demand::Scope::command)
    return "Ask for more time if the partition allows it, or save checkpoints and go on in a second job.";
  const Figure longest_s = longest_time_s(demand, limits);
  if (longest_s && *demand.limit_s + 60 > *longest_s) {
    return "No more time is allowed here. Save checkpoints and go on in a second job, make it faster, or "
           "choose another partition.";
  }
  if (longest_s || demand.partition) return "How long it needs is unknown. Ask for up to twice the time.";
  return formatted("Try --time={} if the partition allows it; 'sinfo' shows the limits.",
                   time_request(2 * static_cast<std::int64_t>(*demand.limit_s)));
}

std::optional<Finding> judge(const Demand& demand, const Thresholds& limits) {
  const Demand::Kills& kills = demand.out_of_time;
  if (kills.runs == 0) return std::nullopt;
  return Finding{formatted("{} was ended at its time limit{}, before it had finished.",
                           subject(demand, kills), kills.limit ? " of " + format_duration(kills.limit) : ""),
                 advice_for(demand, limits),
                 {},
                 all_held(demand, kills.elapsed_s)};
}

}  // namespace

extern const Rule time_limit{
    "time-limit",
    Judges::ending,
    "",
    "The job was ended at its time limit",
    "Whatever the job had not saved by then is lost. A longer limit is suggested only as far as the "
    "partition is known to allow it. If the program saves checkpoints and is meant to run into the limit, "
    "silence this finding.",
    for_each_demand<judge>};

}  // namespace jobcard::rules
