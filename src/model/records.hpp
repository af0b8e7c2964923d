#pragma once
// What is recorded, one struct per scope. model/catalogue.hpp describes every member.
// `time_us` and `start_us` count from the start of the run, on the node's monotonic clock.

#include <string>

#include "model/units.hpp"

namespace jobcard {

/// Where the job's CPU time or memory was read. Stored, so the numbers never change.
enum class UsageSource : std::int64_t { process_tree = 0, cgroup = 1 };

/// How the memory peak was found. Stored, so the numbers never change.
enum class PeakMethod : std::int64_t {
  sampled = 0,
  high_water_mark = 1,
  sampled_with_tmpfs_estimate = 2,
  sum_of_commands = 3
};

struct RunRecord {
  std::string id;
  std::string name;
  std::string node;
  std::string socket_scope;
  std::string cpus_available;
  Reading start_unix_us;
  Reading interval_us;
  Reading requested_cpus;
  Reading requested_memory_bytes;
  Reading requested_time_us;
  Reading memory_limit_bytes;
  Reading cpu_quota_millicpus;
  Reading ranks_launched;
  Reading ranks_wrapped;
  Reading end_us;
  Reading exit_code;
  Reading signal;
  Reading wrappers_lost;
  Reading processes_left;
  Reading rows_retired;
  Reading rows_dropped;
  std::string job_id;
  std::string cluster;
  Reading attempt;
  std::string step;
  Reading joined_us;
  Reading nodes;
  std::string partition;
  std::string job_options;
  Reading job_tasks;
  Reading job_cpus_per_task;

  Reading terminated_us;
  Reading probe;
  Reading job_gpus;

  Reading stall_start_unix_us;
  Reading stall_end_unix_us;
  Reading stall_gpus;
  Reading stall_gpu_power_mw;
  Reading hang_kill_unix_us;
  Reading command_failed;
};

struct JobRecord {
  Reading time_us;
  Reading cpu_us;
  Reading user_us;
  Reading system_us;
  Reading wait_us;
  Reading busy_millicpus;
  Reading cpu_source;
  Reading memory_bytes;
  Reading memory_peak_bytes;
  Reading memory_source;
  Reading peak_method;
  Reading cache_bytes;
  Reading mapped_file_bytes;
  Reading minor_faults;
  Reading major_faults;
  Reading read_bytes;
  Reading written_bytes;
  Reading read_calls;
  Reading write_calls;
  Reading storage_read_bytes;
  Reading storage_written_bytes;
  Reading throttled_us;
  Reading oom_kills;
  Reading processes_seen;
  Reading threads_seen;
  Reading own_cpu_us;
  Reading own_memory_bytes;
  Reading memory_at_most_bytes;
  Reading mpi_us;
  Reading rank_us;
  Reading stalled_us;
  Reading storage_wait_us;
  Reading refetched_bytes;
  Reading swap_bytes;
};

struct NodeRecord {
  Reading time_us;
  Reading memory_total_bytes;
  Reading memory_used_bytes;
  Reading shared_memory_bytes;
  Reading load_thousandths;
  Reading cpu_pressure_us;
  Reading memory_pressure_us;
  Reading io_pressure_us;
  Reading received_bytes;
  Reading sent_bytes;
};

struct CpuRecord {
  Reading time_us;
  Reading cpu;
  Reading core;
  Reading package;
  Reading numa_node;
  Reading user_us;
  Reading system_us;
  Reading idle_us;
  Reading stolen_us;
};

struct ProcessRecord {
  Reading time_us;
  Reading serial;
  Reading pid;
  Reading parent_pid;
  Reading start_us;
  std::string name;
  Reading rank;
  std::string cpus_allowed;
  Reading cpu_us;
  Reading user_us;
  Reading system_us;
  Reading memory_bytes;
  Reading memory_peak_bytes;
  Reading mapped_file_bytes;
  Reading swap_bytes;
  Reading read_bytes;
  Reading written_bytes;
  Reading read_calls;
  Reading write_calls;
  Reading storage_read_bytes;
  Reading storage_written_bytes;
  Reading inferred_cpu_us;
  std::string step;
  Reading openmp_work_us;
  Reading openmp_teams_us;
  Reading openmp_threads;
  Reading probe;
  Reading storage_wait_us;
  Reading small_file_calls;
  Reading small_file_bytes;
  std::string region;
};

struct ThreadRecord {
  Reading time_us;
  Reading serial;
  Reading process_serial;
  Reading pid;
  Reading tid;
  Reading start_us;
  std::string name;
  std::string cpus_allowed;
  Reading last_cpu;
  Reading cpu_us;
  Reading user_us;
  Reading system_us;
  Reading wait_us;
  Reading voluntary_switches;
  Reading involuntary_switches;
  Reading inferred_switches;
  Reading inferred_cpu_us;
  Reading minor_faults;
  Reading major_faults;
  std::string step;
  std::string role;
  Reading openmp_work_us;
};

/// One process of one MPI launch, from the end of MPI_Init to the start of MPI_Finalize.
struct RankRecord {
  Reading time_us;
  Reading serial;
  Reading start_us;
  std::string step;
  Reading rank;
  Reading size;
  Reading pid;
  Reading span_us;
  Reading mpi_us;
  std::string call;
  Reading call_us;
  Reading launch;
  Reading stall_start_unix_us;
  std::string stall_call;
  std::string stall_region;
};

// The next three are of a cohort: the processes of one step and node that ran at the same time.

struct FunctionRecord {
  Reading time_us;
  Reading start_us;
  std::string step;
  std::string name;
  Reading calls;
  Reading total_us;
  Reading bytes;
  Reading sampled;
};

struct TrafficRecord {
  Reading time_us;
  Reading start_us;
  std::string step;
  Reading sender;
  Reading receiver;
  Reading messages;
  Reading bytes;
};

/// A region's children follow it, one deeper.
struct RegionRecord {
  Reading time_us;
  Reading start_us;
  std::string step;
  Reading depth;
  std::string name;
  Reading processes;
  Reading calls;
  Reading total_us;
  Reading least_us;
  Reading most_us;
};

/// Stored, so the numbers never change.
enum class PartKind : std::int64_t { step = 0, mark = 1, command = 2 };

/// A share of the job on one node: a Slurm step, or the time of a mark or of one `jobcard run`.
struct PartRecord {
  Reading time_us;
  Reading serial;
  Reading kind;
  std::string name;
  Reading start_us;
  Reading ended;
  Reading cpu_us;
  Reading user_us;
  Reading memory_peak_bytes;
  Reading read_bytes;
  Reading written_bytes;
  Reading oom_kills;
  Reading own_cpu_us;
  Reading mpi_us{};
  Reading rank_us{};
};

/// One stretch of the whole-run overview, ending at `time_us`.
struct TimelineRecord {
  Reading time_us;
  Reading cpu_us;
  Reading memory_peak_bytes;
  Reading mpi_us{};
  Reading rank_us{};
  Reading gpu_busy_us{};
  Reading gpu_span_us{};
  Reading storage_wait_us{};
};

/// Gaps of these sources say what a profile lacks, and stand on the card.
inline constexpr std::string_view mpi_gap = "MPI calls";
inline constexpr std::string_view mpi_threads_gap = "MPI time of whole ranks";
inline constexpr std::string_view traffic_gap = "MPI traffic";
inline constexpr std::string_view region_gap = "regions";
inline constexpr std::string_view gpu_gap = "GPUs";

/// Why a source gave no figures.
struct GapRecord {
  std::string source;
  std::string cause;
};

}  // namespace jobcard
