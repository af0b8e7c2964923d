
#include "findings/request_words.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

std::optional<Finding> judge(const Demand& demand, const Thresholds& limits) {
  if (!has_idle_nodes(demand, limits)) return std::nullopt;
  const std::int64_t used = *demand.used_nodes;
  const std::string idle = demand.idle_node_names.empty()
                               ? "no step ran on the rest"
                               : list_names(demand.idle_node_names) + " did nothing";
  const double share = 1 - static_cast<double>(used) / static_cast<double>(demand.nodes);
  return Finding{
      formatted("{} worked on {} of its {} nodes; {}.", subject(demand, "widest"), used, demand.nodes, idle),
      if_whole(demand,
               formatted("If the program uses MPI, start it with srun on all nodes. Otherwise ask for {}.",
                         format_quantity(as_figure(used), "node", "nodes"))),
      {},
      all_held(demand, share * *demand.all_elapsed_s)};
}

}  // namespace

extern const Rule idle_nodes{
    "idle-nodes",
    Judges::request,
    "",
    "Some of the job's nodes did nothing",
    "A job script runs on the first node only. The others get work from srun or mpirun, and only a program "
    "that is written for several nodes can share its work with them.\n"
    "Ranks that are started through ssh run outside the job. Where that may have happened, nothing is said.",
    for_each_demand<judge>};

}  // namespace jobcard::rules
