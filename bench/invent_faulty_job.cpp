// Usage: invent_faulty_job FOLDER NODES
// Writes the last summaries of a job with 125 ranks on each node, of which two share a CPU.

#include <fstream>

#include "faulty_job.hpp"
#include "recording/contents.hpp"
#include "recording/frame.hpp"
#include "recording/store.hpp"

int main(int count, char** words) {
  using namespace jobcard;
  if (count != 3) return 2;
  const std::int64_t nodes = std::stoll(words[2]);
  for (std::int64_t number = 0; number < nodes; ++number) {
    Snapshot node = balanced_node(number, nodes, 125);
    share_a_cpu(node);
    std::ofstream(recording_path(words[1], node.run.id + ".1", node.run.node), std::ios::binary)
        << first_line() << encode_frame(FrameKind::summary, encode_snapshot(node));
  }
  return 0;
}
