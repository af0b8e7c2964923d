// Usage: invent_recordings FOLDER NODES MINUTES [RANKS]
// Writes the recordings of a job with RANKS (8) ranks and eight GPUs on each node, sampled every second.

#include <fstream>

#include "invented_job.hpp"
#include "recording/store.hpp"

int main(int count, char** words) {
  using namespace jobcard;
  if (count < 4) return 2;
  const std::int64_t nodes = std::stoll(words[2]);
  for (std::int64_t node = 1; node <= nodes; ++node) {
    RunRecord run = InventedJob::described_run();
    run.node = "node" + std::to_string(node);
    run.nodes = nodes;
    run.job_id = "1";
    run.joined_us = 0;
    InventedJob job(count > 4 ? std::stoul(words[4]) : 8, nodes, 8, run);
    while (job.age_us < std::stoll(words[3]) * 60 * second_us) job.advance(1);
    job.finish();
    std::ofstream(recording_path(words[1], run.id + ".1", run.node), std::ios::binary) << job.bytes;
  }
  return 0;
}
