#include "collector/gpu_readers.hpp"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "os/clock.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t youngest_watched_us = 15 * millisecond_us;
/// Drivers renew their figures no faster.
constexpr std::int64_t closest_readings_us = 90 * millisecond_us;
constexpr std::int64_t patience_us = 30 * millisecond_us;
constexpr std::int64_t last_patience_us = 150 * millisecond_us;
constexpr std::int64_t stuck_us = 2 * second_us;

std::string list_pids(const ProcessTree& tree) {
  std::string text;
  for (const auto& process : tree.processes()) {
    if (!process->hidden && text.size() < longest_gpu_message_bytes / 2)
      text.append(" ").append(std::to_string(process->pid));
  }
  return text;
}

}  // namespace

void GpuReaders::ask(const ProcessTree& tree, std::int64_t age_us, bool last) {
  if (!last && (whole_job_ || age_us >= youngest_watched_us) && !std::exchange(has_own_, true)) {
    static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
    add(start_gpu_reader(hardware_root_, whole_job_).socket);
    readers_.back().reads_all = true;
  }
  const std::int64_t now_us = monotonic_us();
  for (Reader& reader : readers_) {
    receive(reader, 0);
    if (!reader.socket || reader.asked_us || (!last && now_us - reader.last_asked_us < closest_readings_us))
      continue;
    const std::string request = (reader.reads_all ? read_all_gpus : read_selected_gpus) + list_pids(tree);
    if (send_message(reader.socket.get(), request.data(), request.size()))
      reader.asked_us = reader.last_asked_us = now_us;
  }
}

std::vector<GpuRecord> GpuReaders::collect(bool last) {
  for (Reader& reader : readers_) {
    if (!reader.asked_us) continue;
    const std::int64_t usual_us = reader.has_answered ? patience_us : 0;
    receive(reader, *reader.asked_us + (last ? last_patience_us : usual_us));
    if (!reader.asked_us || monotonic_us() - *reader.asked_us < stuck_us) continue;
    if (reader.has_answered) note_gap("the driver did not answer for seconds on end");
    if (!reader.has_answered && last) note_gap("the driver had not started by the end");
  }
  return std::exchange(readings_, {});
}

void GpuReaders::receive(Reader& reader, std::int64_t deadline_us) {
  if (!reader.socket || !wait_until(reader.socket.get(), POLLIN, deadline_us)) return;
  auto answer = receive_from_gpu_reader(reader.socket, 0);
  reader.asked_us.reset();
  if (!answer || answer->gpus.values.empty()) {
    reader.socket.reset();
    reader.memory_bytes = 0;
  }
  // A rank's reader ends with its rank.
  if (!answer && reader.reads_all) note_gap("the process that read them died");
  if (!answer) return;
  reader.has_answered = true;
  reader.cpu_us = answer->job.own_cpu_us.value_or(0);
  reader.memory_bytes = answer->job.own_memory_bytes.value_or(0);
  for (const GapRecord& gap : answer->gaps) note_gap(gap.cause);
  for (GpuRecord& reading : answer->gpus.values)
    readings_.emplace_back(std::move(reading)).serial = reader.number;
}

void GpuReaders::note_gap(const std::string& cause) {
  if (std::ranges::none_of(gaps_, [&](const GapRecord& gap) { return gap.cause == cause; }))
    gaps_.push_back({std::string(gpu_gap), cause});
}

std::int64_t GpuReaders::cpu_us() const {
  std::int64_t sum_us = 0;
  for (const Reader& reader : readers_) sum_us += reader.cpu_us;
  return sum_us;
}

std::int64_t GpuReaders::memory_bytes() const {
  std::int64_t sum_bytes = 0;
  for (const Reader& reader : readers_) sum_bytes += reader.memory_bytes;
  return sum_bytes;
}

}  // namespace jobcard
