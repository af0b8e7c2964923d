
#include "findings/request_words.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

std::string advice_for(const Demand& demand) {
  if (!demand.under_slurm) {
    return demand.out_of_memory.limit ? "Raise the limit of the container or service (docker run --memory, "
                                        "MemoryMax=); try twice as much."
                                      : "Run it where there is more free memory, or make it need less.";
  }
  if (demand.out_of_memory.is_steps_own_limit)
    return "Raise or remove the option for memory on that srun, which is below the job's.";
  if (const Reading most_bytes = most_memory_bytes(demand); most_bytes && demand.memory_bytes >= most_bytes)
    return "No node of the partition gives more. Spread the job over more nodes, or choose one with larger "
           "nodes.";
  return "How much more is unknown. Ask for up to twice the memory, and trim it after a whole run.";
}

std::optional<Finding> judge(const Demand& demand, const Thresholds& /*limits*/) {
  const Demand::Kills& kills = demand.out_of_memory;
  if (kills.runs == 0) return std::nullopt;
  const std::string needed =
      kills.limit
          ? formatted("it needed more than {} {}{}", kills.is_steps_own_limit ? "a step's" : "the limit of",
                      format_bytes(kills.limit), demand.nodes > 1 ? " on a node" : "")
          : "it needed more than there was";
  return Finding{formatted("{} had a process killed for lack of memory: {}.", subject(demand, kills), needed),
                 advice_for(demand),
                 {},
                 all_held(demand, kills.elapsed_s)};
}

}  // namespace

extern const Rule out_of_memory{
    "out-of-memory",
    Judges::ending,
    "",
    "The job needed more memory than it had",
    "The kernel kills a process when the job reaches its limit. That can happen between two samples, so the "
    "peak on record may be far below the limit; the job needed more all the same. Files in /dev/shm and "
    "other tmpfs count too.",
    for_each_demand<judge>};

}  // namespace jobcard::rules
