#pragma once

#include <string>

#include "model/snapshot.hpp"

namespace jobcard {

/// One node of a balanced MPI job of 100 s, with a rank bound to each CPU, in two NUMA domains.
inline Snapshot balanced_node(std::int64_t number, std::int64_t nodes, std::int64_t ranks) {
  constexpr std::int64_t length_us = 100 * second_us;
  Snapshot node;
  RunRecord& run = node.run;
  run.id = "20240405-134200-000000";
  run.name = "solver";
  run.node = "node" + std::to_string(number + 1);
  run.job_id = "1";
  run.nodes = nodes;
  run.cpus_available = "0-" + std::to_string(ranks - 1);
  run.requested_cpus = ranks;
  run.joined_us = run.exit_code = 0;
  run.end_us = node.job.time_us = length_us;
  node.job.cpu_us = ranks * length_us;
  node.functions.push_back({length_us, 0, "", "MPI_Allreduce", 1000, ranks * length_us / 10, 8000, 0});
  for (std::int64_t at = 0; at < ranks; ++at) {
    const std::int64_t rank = number * ranks + at;
    node.cpus.push_back({length_us, at, at, 0, 2 * at / ranks, length_us, 0, 0, 0});
    node.ranks.push_back(
        {length_us, at, 0, "", rank, nodes * ranks, at, length_us, length_us / 10, "", {}, 1, {}, "", ""});
    ProcessRecord& process = node.processes.emplace_back();
    ThreadRecord& thread = node.threads.emplace_back();
    process.serial = thread.serial = thread.process_serial = process.pid = thread.pid = thread.tid = at + 1;
    process.name = thread.name = "solver";
    process.rank = rank;
    process.start_us = thread.start_us = thread.wait_us = 0;
    process.time_us = thread.time_us = process.cpu_us = thread.cpu_us = length_us;
    thread.cpus_allowed = std::to_string(at);
    thread.last_cpu = at;
  }
  return node;
}

/// The job's other ranks wait for these.
inline void keep_waiting(Snapshot& node, std::size_t first_late, std::size_t late) {
  for (std::size_t at = 0; at < node.ranks.size(); ++at) {
    if (at < first_late || at >= first_late + late) node.ranks[at].mpi_us = 55 * second_us;
  }
}

/// The node's ranks 4 and 5 are both bound to CPU 4.
inline void share_a_cpu(Snapshot& node) {
  for (const std::size_t at : {4U, 5U}) {
    node.threads[at].cpus_allowed = "4";
    node.threads[at].cpu_us = node.threads[at].wait_us = 50 * second_us;
  }
  keep_waiting(node, 4, 2);
}

}  // namespace jobcard
