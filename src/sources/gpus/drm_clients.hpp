#pragma once
// What the kernel tells, in /proc/PID/fdinfo, of each open DRM file.

#include <map>

#include "sources/gpus/gpus.hpp"

namespace jobcard {

/// Finds the DRM files that the job's processes have open. All of a node's GPUs share one.
class DrmClients {
 public:
  explicit DrmClients(SystemRoot root) : root_(std::move(root)) {}

  struct Client {
    pid_t pid;
    std::string info;
  };

  /// Going through a process's descriptors is dear, so it is done less often as the process ages.
  void look_for(const std::vector<pid_t>& pids);

  /// By client id, which is the same in duplicated and inherited descriptors.
  std::map<std::int64_t, Client> read(const std::string& address);

 private:
  struct File {
    std::string address;
    KernelFile info;
  };
  struct Process {
    std::int64_t first_seen_us = 0;
    std::int64_t next_look_us = 0;
    std::vector<File> files{};
  };

  [[nodiscard]] std::vector<File> find_files(pid_t pid) const;

  SystemRoot root_;
  std::map<pid_t, Process> processes_;
};

/// The memory of this `region`, such as "vram0", that a client holds.
Reading client_memory_bytes(std::string_view info, const std::string& region);

/// Whether a client has run anything on the compute engines, which a desktop does not use.
bool has_computed(std::string_view info);

/// The time that the job's clients keep a card's busiest kind of compute engine at work.
class ClientActivity {
 public:
  /// Since the last call. Unknown until some client has been seen twice.
  Reading busy_millipercent(const std::map<std::int64_t, DrmClients::Client>& clients, std::int64_t now_us);

 private:
  struct Count {
    std::int64_t busy;
    std::int64_t elapsed;
  };
  std::map<std::pair<std::int64_t, std::string_view>, Count> counts_;
  bool has_worked_ = false;
};

}  // namespace jobcard
