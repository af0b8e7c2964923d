// Usage: invent_landmarks FOLDER SECONDS NAME
// Writes the recordings of four nodes with four CPUs, of which three are busy, and 100 MiB in use. But
// node2 has 800 MiB for one second at a quarter of the run, node3 is idle, and node4 is silent in the third
// quarter.

#include <fstream>

#include "recording/recorder.hpp"
#include "recording/store.hpp"

int main(int count, char** words) {
  using namespace jobcard;
  if (count != 4) return 2;
  const std::int64_t length_s = std::stoll(words[2]);
  for (int node = 1; node <= 4; ++node) {
    RunRecord run;
    run.id = "20240405-134200-000000";
    run.name = words[3];
    run.node = "node" + std::to_string(node);
    run.nodes = run.requested_cpus = 4;
    run.job_id = "1";
    run.joined_us = 0;
    run.cpus_available = "0-3";
    run.interval_us = second_us;
    std::ofstream file(recording_path(words[1], run.id + ".1", run.node), std::ios::binary);
    const std::vector<GapRecord> gaps;
    Recorder recorder(run, gaps, 4, [&](std::string_view bytes, bool /*durable*/) { file << bytes; });
    Sample sample;
    sample.add_hardware = sample.add_profiles = [](Snapshot& /*snapshot*/) {};
    const std::int64_t busy_cpus = node == 3 ? 0 : 3;
    for (std::int64_t second = 1; second <= length_s; ++second) {
      if (node == 4 && second > length_s / 2 && second <= length_s * 3 / 4) continue;
      JobRecord& job = sample.job;
      job.time_us = sample.node.time_us = second * second_us;
      job.cpu_us = busy_cpus * second * second_us;
      job.busy_millicpus = busy_cpus * 1000;
      job.memory_bytes = (node == 2 && second == length_s / 4 ? 800 : 100) * mebibyte;
      job.memory_peak_bytes = std::max(job.memory_peak_bytes, job.memory_bytes);
      sample.memory_peak_since_last_bytes = job.memory_bytes;
      recorder.add(sample);
    }
    run.end_us = length_s * second_us;
    run.exit_code = 0;
    recorder.finish(sample);
  }
  return 0;
}
