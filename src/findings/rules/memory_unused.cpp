
#include "findings/request_words.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

std::optional<Finding> judge(const Demand& demand, const Thresholds& limits) {
  if (!has_unused_memory(demand, limits)) return std::nullopt;
  const Figure needed_bytes = as_figure(demand.memory_at_most_bytes);
  const Figure had_bytes = as_figure(demand.memory_bytes);
  const double unused_share = 1 - *needed_bytes / *had_bytes;
  return Finding{
      formatted("{} needed at most {} of its {}{}{}.", subject(demand, "largest"), format_bytes(needed_bytes),
                format_bytes(had_bytes), demand.nodes > 1 ? " on any node" : "",
                demand.recorded ? "" : ", as Slurm sampled it"),
      if_whole(demand, "Ask for less memory."),
      {},
      {0, 0, all_held(demand, unused_share * *demand.all_elapsed_s).memory_gib_s}};
}

}  // namespace

extern const Rule memory_unused{
    "memory-unused",
    Judges::request,
    "",
    "The job asked for far more memory than it needed",
    "Memory that a job holds is kept from others, and can leave a node's free CPUs unusable. The need is "
    "that of the fullest node, with mapped files and without page cache. A job that reads the same files "
    "again and again may be faster with room to cache them.\n"
    "Jobs that took the default amount or whole nodes are left alone.",
    for_each_demand<judge>};

}  // namespace jobcard::rules
