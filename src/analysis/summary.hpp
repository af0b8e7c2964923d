#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/demand.hpp"
#include "analysis/figure.hpp"
#include "analysis/hardware.hpp"
#include "analysis/profile.hpp"
#include "model/snapshot.hpp"
#include "recording/reader.hpp"
#include "scheduler/accounting.hpp"
#include "scheduler/comments.hpp"

namespace jobcard {

/// Every figure of a card, computed once. Views only choose and format.
struct JobSummary {
  struct Job {
    std::string id;
    std::string name;
    std::string mark;
    std::string state;  ///< In Slurm's words.
    std::string reason;
    std::string user;
    std::string cluster;
    std::string node_list;
    Reading exit_code;
    Reading signal;
    Reading start_unix_us;
    Reading end_unix_s;  ///< From Slurm. A suspension puts it later than start and elapsed time.
    Figure elapsed_s;
    Reading nodes;
    Reading ranks;
    std::vector<std::string> partial_because;  ///< Empty if the job ran to its end and nothing is missing.
  };
  struct Request {
    Reading cpus;
    Reading gpus;
    Reading memory_bytes;  ///< Per node.
    Figure time_s;
  };
  /// Used over allocated.
  struct Efficiency {
    Figure cpu_percent;
    Figure memory_percent;
    Figure time_percent;
    Figure gpu_percent;
  };
  struct Cpu {
    Figure used_s;
    Figure user_s;
    Figure system_s;
    Figure mean_cpus;
    Figure unused_core_hours;
    Reading available;  ///< Hardware threads that the job could use.
    Figure available_percent;
    /// With several hardware threads to a core: the cores behind the CPUs that were requested, or
    /// else available, and CPU time over those.
    Figure cores;
    Figure core_percent;
    std::string source;
    std::string unknown_because;
  };
  struct Memory {
    Reading peak_bytes;  ///< On the fullest node.
    bool at_least = false;
    std::string source;
    std::string method;
    std::string unknown_because;
    Reading oom_kills;  ///< Unknown if kills in a shared cgroup may have been a neighbour's.
  };
  struct Gpu {
    std::string source;
    Reading memory_peak_bytes;
    Figure power_w;
    std::vector<CommentedGpu> devices;  ///< Only if none was recorded.
  };
  struct Stretch {
    double end_s;
    Figure busy_cpus;
    Reading memory_peak_bytes;
    Figure mpi_percent;
    Figure gpu_percent;
    Figure threads_waiting_for_storage{};
  };
  /// A step, a mark, an attempt, or one job of an array or a heterogeneous job.
  struct Member {
    std::string id;
    std::string name;
    std::string state;
    Figure elapsed_s;
    Figure cpu_s;
    Reading cpus;
    Reading memory_peak_bytes;
    Efficiency efficiency;
  };
  struct Range {
    Figure minimum;
    Figure median;
    Figure maximum;
  };
  struct Family {
    bool is_array = false;
    std::map<std::string, std::int64_t> tasks_by_state;
    Range elapsed_s, cpu_percent, memory_percent, time_percent;
    std::vector<std::pair<std::string, std::string>> outliers;  ///< Which task, and in what.
    std::vector<Member> members;
  };

  Job job;
  Request requested;
  Efficiency efficiency;
  Cpu cpu;
  Memory memory;
  Gpu gpu;
  MpiSummary mpi;
  OpenMpSummary openmp;
  std::vector<RegionSummary> regions;
  HardwareSummary hardware;
  EnergySummary energy;
  Figure own_cpu_percent;
  std::vector<std::string> notes;
  std::vector<Stretch> timeline;
  std::vector<Member> steps;
  std::vector<Member> marks;
  std::vector<Member> attempts;  ///< All of them, if there are several.
  std::optional<Family> family;
  std::vector<Demand> demands;  ///< One, or one for each component of a heterogeneous job.

  Snapshot measured;            ///< The nodes' totals together, without their lists.
  std::vector<Snapshot> nodes;  ///< Processes and threads in the order in which they were found.
};

/// Narrows a card to one step, mark or command.
struct Selection {
  PartKind kind;
  std::string name;  ///< A command's is something unique, a blank, and its program.
};

/// What is known of one attempt of one job.
struct Evidence {
  std::vector<Recording> recordings;
  std::optional<AccountedJob> accounted{};
  std::optional<Selection> selection{};
  bool running = false;              ///< Recordings without an ending are still being written.
  std::optional<int> wait_status{};  ///< Of a command that the caller has just seen end.
  /// Slurm is not ending the job, though its recording may have ended or seen a SIGTERM.
  bool job_goes_on = false;
};

/// Fails only if the selection names nothing.
Result<JobSummary> summarise(Evidence evidence);

JobSummary::Member as_member(const JobSummary& summary);

}  // namespace jobcard
