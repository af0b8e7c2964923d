// Usage: invent_recordings FOLDER NODES MINUTES
// Writes the recordings of a job that is sampled every second. Each node has eight GPUs, and eight ranks of
// 16 threads. All have the same series, which spares inventing thousands.

#include <fstream>

#include "invented_job.hpp"
#include "recording/reader.hpp"
#include "recording/store.hpp"

int main(int count, char** words) {
  using namespace jobcard;
  constexpr std::int64_t ranks = 8;
  if (count != 4) return 2;
  const std::int64_t nodes = std::stoll(words[2]);
  RunRecord run = InventedJob::described_run();
  run.nodes = nodes;
  run.job_id = "1";
  run.joined_us = 0;
  InventedJob job(ranks, nodes, 8, run, 16);
  while (job.age_us < std::stoll(words[3]) * 60 * second_us) job.advance(1);
  job.finish();
  job.bytes.resize(job.bytes.size() - (job.last_summary.size() - first_line().size()));
  Snapshot node = parse_recording(job.last_summary, "")->snapshot;
  for (std::int64_t number = 1; number <= nodes; ++number) {
    node.run.node = "node" + std::to_string(number);
    for (RankRecord& rank : node.ranks) rank.size = nodes * ranks;
    std::ofstream(recording_path(words[1], run.id + ".1", node.run.node), std::ios::binary)
        << job.bytes << encode_frame(FrameKind::summary, encode_snapshot(node));
    for (RankRecord& rank : node.ranks) add_known(rank.rank, ranks);
    for (TrafficRecord& pair : node.traffic) {
      add_known(pair.sender, ranks);
      add_known(pair.receiver, ranks);
    }
  }
  return 0;
}
