#include "collector/gpu_reader.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "collector/protocol.hpp"
#include "model/scan.hpp"
#include "model/word_set.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"
#include "recording/contents.hpp"
#include "sources/gpus/gpus.hpp"

namespace jobcard {
namespace {

/// Listing a GPU's processes costs more than all its figures.
constexpr std::int64_t listing_period_us = 3 * second_us;

void note_processes(Gpu& gpu, const std::vector<pid_t>& job_pids) {
  gpu.identity.pids.clear();
  gpu.identity.job_memory_bytes.reset();
  for (const GpuProcess& process : gpu.processes(job_pids)) {
    if (std::ranges::find(job_pids, process.pid) == job_pids.end()) continue;
    add_words(gpu.identity.pids, std::to_string(process.pid));
    add_known(gpu.identity.job_memory_bytes, process.memory_bytes);
  }
}

bool answer(const Descriptor& collector, Snapshot& snapshot) {
  snapshot.job.own_cpu_us = own_cpu_time_us();
  const std::string payload = encode_snapshot(snapshot);
  return send_message(collector.get(), payload.data(), payload.size());
}

void serve(const Descriptor& collector, const std::string& hardware_root) {
  Snapshot snapshot;
  const SystemRoot root(hardware_root);
  const Gpus gpus = open_gpus(root, snapshot.gaps);
  if (gpus.empty()) {
    answer(collector, snapshot);
    return;
  }
  const std::int64_t began_us = monotonic_us();
  std::int64_t listing_due_us = 0;
  std::string request(longest_gpu_message_bytes, '\0');
  while (wait_until(collector.get(), POLLIN, INT64_MAX)) {
    const ssize_t size = ::recv(collector.get(), request.data(), request.size(), 0);
    if (size <= 0) return;
    const std::int64_t asked_us = monotonic_us();
    const bool lists = asked_us >= listing_due_us;
    if (lists) listing_due_us = asked_us + std::min((asked_us - began_us) / 4, listing_period_us);
    const std::vector<pid_t> job_pids =
        parse_pids(std::string_view(request).substr(1, lists ? static_cast<std::size_t>(size) - 1 : 0));
    if (lists)
      snapshot.job.own_memory_bytes =
          find_integer(read_once(SystemRoot(), "/proc/self/status").value_or(""), "RssAnon:", kibibyte);
    snapshot.gpus.values.clear();
    for (const auto& gpu : gpus) {
      if (request[0] != read_all_gpus && gpu->identity.selected != 1) continue;
      if (lists) note_processes(*gpu, job_pids);
      GpuRecord& record = snapshot.gpus.values.emplace_back(gpu->identity);
      record.time_us = monotonic_us();
      gpu->read(record, *record.time_us);
    }
    if (!answer(collector, snapshot)) return;
  }
}

}  // namespace

std::optional<Snapshot> receive_from_gpu_reader(const Descriptor& socket, std::int64_t deadline_us) {
  if (!wait_until(socket.get(), POLLIN, deadline_us)) return std::nullopt;
  std::array<char, longest_gpu_message_bytes> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  ssize_t size = ::recv(socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  // A reader that ends with a request unread resets the connection, ahead of its last answer.
  if (size < 0 && errno == ECONNRESET)
    size = ::recv(socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  return size > 0 ? decode_snapshot({buffer.data(), static_cast<std::size_t>(size)}) : std::nullopt;
}

GpuReader start_gpu_reader(const std::string& hardware_root, bool in_slurm_job) {
  SocketPair ends = local_socket_pair();
  const pid_t parent = ::getpid();
  const pid_t pid = ends.ours ? ::fork() : -1;
  if (pid < 0) return {};
  if (pid > 0) return {pid, std::move(ends.ours)};
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(0);
  ::setsid();
  ::prctl(PR_SET_NAME, gpu_reader_name);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  let_go_of_all_but({ends.theirs.get()});
  if (in_slurm_job) ::setenv("SLURM_JOB_ID", "0", 0);  // A login through ssh lacks it.
  try {
    serve(ends.theirs, hardware_root);
  } catch (const std::exception&) {
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace jobcard
