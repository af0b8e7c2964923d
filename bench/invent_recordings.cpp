// Usage: invent_recordings FOLDER NODES MINUTES
// Writes the recordings of a job that is sampled every second. Each node has eight GPUs, and eight ranks of
// 16 threads. Of more than 16 nodes all have the same series, which spares inventing thousands.

#include <fstream>

#include "invented_job.hpp"
#include "recording/reader.hpp"
#include "recording/store.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t ranks = 8;

struct InventedNode {
  std::string before_last_summary;
  Snapshot last_summary;
};

InventedNode invent(const std::string& name, std::int64_t nodes, std::int64_t minutes) {
  RunRecord run = InventedJob::described_run();
  run.node = name;
  run.nodes = nodes;
  run.job_id = "1";
  run.joined_us = 0;
  InventedJob job(ranks, nodes, 8, run, 16);
  while (job.age_us < minutes * 60 * second_us) job.advance(1);
  job.finish();
  job.bytes.resize(job.bytes.size() - (job.last_summary.size() - first_line().size()));
  return {job.bytes, parse_recording(job.last_summary, "")->snapshot};
}

}  // namespace
}  // namespace jobcard

// NOLINTNEXTLINE(bugprone-exception-escape): a bad number may end it.
int main(int count, char** words) {
  using namespace jobcard;
  if (count != 4) return 2;
  const std::int64_t nodes = std::stoll(words[2]);
  InventedNode invented;
  for (std::int64_t number = 0; number < nodes; ++number) {
    const std::string name = "node" + std::to_string(number + 1);
    if (number == 0 || nodes <= 16) invented = invent(name, nodes, std::stoll(words[3]));
    Snapshot node = invented.last_summary;
    node.run.node = name;
    for (RankRecord& rank : node.ranks) {
      rank.size = nodes * ranks;
      add_known(rank.rank, number * ranks);
    }
    for (TrafficRecord& pair : node.traffic) {
      add_known(pair.sender, number * ranks);
      add_known(pair.receiver, number * ranks);
    }
    std::ofstream(recording_path(words[1], node.run.id + ".1", name), std::ios::binary)
        << invented.before_last_summary << encode_frame(FrameKind::summary, encode_snapshot(node));
  }
  return 0;
}
