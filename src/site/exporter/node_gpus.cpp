#include "site/exporter/node_gpus.hpp"

#include <poll.h>
#include <sys/wait.h>

#include <csignal>

#include "collector/protocol.hpp"
#include "os/clock.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

constexpr std::int64_t patience_us = second_us;
constexpr std::int64_t oldest_reading_us = 10 * second_us;
constexpr std::int64_t retry_us = 60 * second_us;

}  // namespace

std::vector<GpuRecord> NodeGpus::read() {
  const std::vector<GpuRecord> late = receive(0);
  if (!reader_.socket) {
    close();
    // One that is stuck in the kernel gets no successor.
    if (reader_.pid != 0 || monotonic_us() < not_before_us_) return {};
    reader_ = start_gpu_reader(hardware_root_, false);
  }
  if (asked_) return {};
  send_message(reader_.socket.get(), &read_all_gpus, 1);
  asked_ = true;
  const std::vector<GpuRecord> fresh = receive(monotonic_us() + patience_us);
  return fresh.empty() ? late : fresh;
}

std::vector<GpuRecord> NodeGpus::receive(std::int64_t deadline_us) {
  if (!reader_.socket || !wait_until(reader_.socket.get(), POLLIN, deadline_us)) return {};
  asked_ = false;
  const auto answer = receive_from_gpu_reader(reader_.socket, 0);
  std::vector<GpuRecord> gpus = answer ? answer->gpus.values : std::vector<GpuRecord>();
  std::string trouble;
  if (gpus.empty()) {
    trouble = answer ? "none was found" : "the process that read them died";
    reader_.socket.reset();
    not_before_us_ = monotonic_us() + retry_us;
  }
  if (answer && !answer->gaps.empty()) trouble = answer->gaps.front().cause;
  if (std::exchange(trouble_, trouble) != trouble && !trouble.empty())
    warn(Error{"cannot read the jobs' GPUs", trouble, "See 'jobcard doctor'."}.message());
  if (!gpus.empty() && gpus.front().time_us < monotonic_us() - oldest_reading_us) gpus.clear();
  return gpus;
}

void NodeGpus::close() {
  reader_.socket.reset();
  asked_ = false;
  if (reader_.pid == 0) return;
  ::kill(reader_.pid, SIGKILL);
  if (::waitpid(reader_.pid, nullptr, WNOHANG) != 0) reader_.pid = 0;
}

}  // namespace jobcard
