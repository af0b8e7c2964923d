#include "views/profile_data.hpp"

namespace jobcard {

void put_mpi(TreeWriter& out, const MpiSummary& mpi) {
  out.put("percent", mpi.percent);
  out.put("load_balance", mpi.load_balance);
  out.put("communication_efficiency", mpi.communication_efficiency);
  out.put("parallel_efficiency", mpi.parallel_efficiency);
  out.put("world_size", mpi.world_size);
  out.rows("ranks", mpi.ranks, [&](const MpiSummary::Rank& rank) {
    out.put("rank", Reading(rank.rank));
    out.put("node", rank.node);
    out.put("elapsed_s", rank.elapsed_s);
    out.put("mpi_s", rank.mpi_s);
    out.put("percent", rank.percent);
    out.put("call", rank.call);
    out.put("call_s", rank.call_s);
  });
  out.rows("functions", mpi.functions, [&](const MpiSummary::Function& function) {
    out.put("name", function.name);
    out.put("calls", function.calls);
    out.put("total_s", function.total_s);
    out.put("percent", function.percent);
    out.put("bytes", function.bytes);
    out.put_flag("sampled", function.sampled);
  });
  out.rows("traffic", mpi.traffic, [&](const MpiSummary::Traffic& pair) {
    out.put("from", pair.sender);
    out.put("to", pair.receiver);
    out.put("messages", pair.messages);
    out.put("bytes", pair.bytes);
  });
}

void put_regions(TreeWriter& out, const std::vector<RegionSummary>& regions) {
  std::vector<const std::string*> path;
  out.rows("regions", regions, [&](const RegionSummary& region) {
    path.resize(region.depth);
    path.push_back(&region.name);
    out.list("path", [&] {
      for (const std::string* name : path) out.put_name("", *name);
    });
    out.put("processes", region.processes);
    out.put("calls", region.calls);
    out.object("inclusive_s", [&] {
      out.put("min", region.least_s);
      out.put("mean", region.mean_s);
      out.put("max", region.most_s);
    });
    out.put("percent", region.percent);
    out.put("self_percent", region.own_percent);
  });
}

}  // namespace jobcard
