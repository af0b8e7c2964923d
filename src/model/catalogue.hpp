#pragma once
// Every metric, declared once. To add one: a member in model/records.hpp and a line here, with a new id.

#include <array>

#include "model/hardware_catalogue.hpp"
#include "model/metric.hpp"
#include "model/profile_catalogue.hpp"
#include "model/records.hpp"

namespace jobcard {

template <>
struct Catalogue<RunRecord> {
  using R = RunRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::run;
  static constexpr std::string_view name = "run";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "id", &R::id, text, "Names the run"},
      {2, "name", &R::name, text, "The command's file name, without arguments"},
      {3, "node", &R::node, text, "Host name"},
      {4, "socket_scope", &R::socket_scope, text, "Boot and network namespace of the collector's socket"},
      {5, "cpus_available", &R::cpus_available, cpu_list, "CPUs that the job was given or bound itself to"},
      {6, "start_unix", &R::start_unix_us, microseconds, latest, "Start, since 1970 in UTC"},
      {7, "interval", &R::interval_us, microseconds, latest, "Time between samples"},
      {8, "requested_cpus", &R::requested_cpus, number, latest, "CPUs asked for on this node"},
      {9, "requested_memory", &R::requested_memory_bytes, bytes, latest, "Memory asked for on this node"},
      {10, "requested_time", &R::requested_time_us, microseconds, latest, "Time asked for"},
      {11, "memory_limit", &R::memory_limit_bytes, bytes, latest, "Tightest cgroup limit"},
      {12, "cpu_quota", &R::cpu_quota_millicpus, thousandths, latest, "Tightest cgroup quota, in CPUs"},
      {13, "ranks_launched", &R::ranks_launched, number, latest, "Ranks on all nodes, under a launcher"},
      {14, "ranks_wrapped", &R::ranks_wrapped, number, latest, "Ranks that joined this collector"},
      {15, "end", &R::end_us, microseconds, latest, "When the run ended; unknown until then"},
      {16, "exit_code", &R::exit_code, number, latest, "Of the first command to fail, else 0"},
      {17, "signal", &R::signal, number, latest, "The signal that killed that command"},
      {18, "wrappers_lost", &R::wrappers_lost, number, latest, "Wrappers that died before their command"},
      {19, "processes_left", &R::processes_left, number, latest, "Processes that outlived the command"},
      {20, "rows_retired", &R::rows_retired, number, latest,
       "Processes and threads moved to `retired` frames"},
      {21, "rows_dropped", &R::rows_dropped, number, latest, "Processes and threads left out for size"},
      {22, "job_id", &R::job_id, text, "Slurm's id, as it prints it"},
      {23, "cluster", &R::cluster, text, "Slurm's name for the cluster"},
      {24, "attempt", &R::attempt, number, latest, "How often the job had been requeued"},
      {25, "step", &R::step, text, "The Slurm step that a single command ran in"},
      {26, "joined", &R::joined_us, microseconds, latest,
       "When the collector of a whole job began; its times count from the job's start"},
      {27, "nodes", &R::nodes, number, latest, "Nodes that the job or launch has"},
      {36, "command_failed", &R::command_failed, number, latest,
       "1 if a command under `run` failed within a whole job"},
      {40, "partition", &R::partition, text, "Slurm's partition"},
      {41, "job_options", &R::job_options, text, "Names of the sbatch options that Slurm's variables show"},
      {42, "job_tasks", &R::job_tasks, number, latest, "Tasks that the whole job asked for"},
      {43, "job_cpus_per_task", &R::job_cpus_per_task, number, latest, "CPUs that it asked for each"},
      {28, "terminated", &R::terminated_us, microseconds, latest, "When the scheduler sent SIGTERM"},
      {29, "probe", &R::probe, number, latest, "1 if a single command was started with the probe"},
      {30, "job_gpus", &R::job_gpus, number, latest,
       "Of a whole job on all nodes, if Slurm's variables tell"},
      {31, "stall_start_unix", &R::stall_start_unix_us, microseconds, latest,
       "Start of the node's latest long stretch without progress"},
      {32, "stall_end_unix", &R::stall_end_unix_us, microseconds, latest,
       "Its end, or when it was last seen"},
      {33, "stall_gpus", &R::stall_gpus, number, latest, "GPUs that stood at 100% and flat, low power in it"},
      {34, "stall_gpu_power", &R::stall_gpu_power_mw, milliwatts, latest, "The most that one of those drew"},
      {35, "hang_kill_unix", &R::hang_kill_unix_us, microseconds, latest,
       "When `--kill-on-hang` ended a command"},
  });
};

template <>
struct Catalogue<JobRecord> {
  using R = JobRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::job;
  static constexpr std::string_view name = "job";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "When the row was sampled"},
      {2, "cpu", &R::cpu_us, microseconds, increase, "CPU time of all processes, ended ones included"},
      {3, "user", &R::user_us, microseconds, increase, "CPU time in user code"},
      {4, "system", &R::system_us, microseconds, increase, "CPU time in the kernel"},
      {5, "wait", &R::wait_us, microseconds, increase, "Time that sampled threads waited for a CPU"},
      {6, "busy_cpus", &R::busy_millicpus, thousandths, level, "CPUs busy since the sample before"},
      {7, "cpu_source", &R::cpu_source, number, latest, "0 process tree, 1 cgroup"},
      {8, "memory", &R::memory_bytes, bytes, level, "Needed: anonymous and shared pages, once each"},
      {9, "memory_peak", &R::memory_peak_bytes, bytes, latest, "Most memory needed so far"},
      {10, "memory_source", &R::memory_source, number, latest, "0 process tree, 1 cgroup"},
      {11, "peak_method", &R::peak_method, number, latest,
       "0 sampled, 1 high-water mark, 2 with tmpfs estimate, 3 sum of commands"},
      {12, "cache", &R::cache_bytes, bytes, level, "Page cache charged to the job's own cgroup"},
      {13, "mapped_file", &R::mapped_file_bytes, bytes, level, "Most file pages mapped by one process"},
      {14, "minor_faults", &R::minor_faults, number, increase, "Page faults served from memory"},
      {15, "major_faults", &R::major_faults, number, increase, "Page faults that waited for storage"},
      {16, "read", &R::read_bytes, bytes, increase,
       "Read through system calls, pipes and cache hits included"},
      {17, "written", &R::written_bytes, bytes, increase, "Written through system calls, pipes included"},
      {18, "read_calls", &R::read_calls, number, increase, "Calls that read"},
      {19, "write_calls", &R::write_calls, number, increase, "Calls that wrote"},
      {20, "storage_read", &R::storage_read_bytes, bytes, increase, "Fetched from storage"},
      {21, "storage_written", &R::storage_written_bytes, bytes, increase, "Sent to storage"},
      {22, "throttled", &R::throttled_us, microseconds, increase,
       "Time held back by the CPU quota, over all CPUs"},
      {23, "oom_kills", &R::oom_kills, number, increase, "Out-of-memory kills in the job's cgroup"},
      {24, "processes_seen", &R::processes_seen, number, increase, "Processes that were sampled"},
      {25, "threads_seen", &R::threads_seen, number, increase, "Threads that were sampled"},
      {26, "own_cpu", &R::own_cpu_us, microseconds, increase, "CPU time of the collector and wrappers"},
      {27, "own_memory", &R::own_memory_bytes, bytes, latest, "Peak resident memory of the collector"},
      {28, "memory_at_most", &R::memory_at_most_bytes, bytes, latest,
       "The most that it can have been, if shared pages went uncounted"},
      {29, "mpi", &R::mpi_us, microseconds, increase, "Time in MPI, summed over the ranks"},
      {30, "rank", &R::rank_us, microseconds, increase,
       "Time between MPI_Init and MPI_Finalize, summed over the ranks"},
      {31, "stalled", &R::stalled_us, microseconds, latest,
       "Time since the job last made progress on this node"},
      {36, "storage_wait", &R::storage_wait_us, microseconds, increase,
       "Time that sampled threads waited for storage, estimated"},
      {37, "refetched", &R::refetched_bytes, bytes, increase,
       "Fetched again after the job's own cgroup had dropped it"},
      {38, "swap", &R::swap_bytes, bytes, level, "Swapped out, added over the processes"},
  });
};

template <>
struct Catalogue<NodeRecord> {
  using R = NodeRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::node;
  static constexpr std::string_view name = "node";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "When the row was sampled"},
      {2, "memory_total", &R::memory_total_bytes, bytes, latest, "Installed memory"},
      {3, "memory_used", &R::memory_used_bytes, bytes, level, "Installed less available memory"},
      {4, "shared_memory", &R::shared_memory_bytes, bytes, level, "Shared memory and tmpfs files"},
      {5, "load", &R::load_thousandths, thousandths, level, "One-minute load average"},
      {6, "cpu_pressure", &R::cpu_pressure_us, microseconds, increase, "Some task waited for a CPU"},
      {7, "memory_pressure", &R::memory_pressure_us, microseconds, increase, "Some task waited for memory"},
      {8, "io_pressure", &R::io_pressure_us, microseconds, increase, "Some task waited for I/O"},
      {9, "received", &R::received_bytes, bytes, increase, "From the network, without loopback and RDMA"},
      {10, "sent", &R::sent_bytes, bytes, increase, "To the network, without loopback and RDMA"},
  });
};

template <>
struct Catalogue<CpuRecord> {
  using R = CpuRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::cpu;
  static constexpr std::string_view name = "cpu";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "When the row was sampled"},
      {2, "cpu", &R::cpu, number, key, "The kernel's number for the hardware thread"},
      {3, "core", &R::core, number, latest, "Its core, numbered across the node"},
      {4, "package", &R::package, number, latest, "Its socket"},
      {5, "numa_node", &R::numa_node, number, latest, "Its NUMA node"},
      {6, "user", &R::user_us, microseconds, increase, "In anyone's user code"},
      {7, "system", &R::system_us, microseconds, increase, "In the kernel and interrupts"},
      {8, "idle", &R::idle_us, microseconds, increase, "Idle or waiting for I/O"},
      {9, "stolen", &R::stolen_us, microseconds, increase, "Taken by the hypervisor"},
  });
};

template <>
struct Catalogue<ProcessRecord> {
  using R = ProcessRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::process;
  static constexpr std::string_view name = "process";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "When it was last seen"},
      {2, "serial", &R::serial, number, key, "Tells apart processes that had one pid"},
      {3, "pid", &R::pid, number, latest, "Process id"},
      {4, "parent_pid", &R::parent_pid, number, latest, "Its parent when first seen"},
      {5, "start", &R::start_us, microseconds, latest, "When it started"},
      {6, "name", &R::name, text, "Program name, as the kernel cuts it"},
      {7, "rank", &R::rank, number, latest, "From the launcher's variables"},
      {8, "cpus_allowed", &R::cpus_allowed, cpu_list, "Affinity of its main thread"},
      {9, "cpu", &R::cpu_us, microseconds, increase, "CPU time, ended threads included"},
      {10, "user", &R::user_us, microseconds, increase, "CPU time in user code"},
      {11, "system", &R::system_us, microseconds, increase, "CPU time in the kernel"},
      {12, "memory", &R::memory_bytes, bytes, level, "Anonymous and shared pages, shared ones in full"},
      {13, "memory_peak", &R::memory_peak_bytes, bytes, latest, "Most of that so far"},
      {14, "mapped_file", &R::mapped_file_bytes, bytes, latest, "Resident file pages"},
      {15, "swap", &R::swap_bytes, bytes, latest, "Swapped out"},
      {16, "read", &R::read_bytes, bytes, increase,
       "Read through system calls, pipes and cache hits included"},
      {17, "written", &R::written_bytes, bytes, increase, "Written through system calls, pipes included"},
      {18, "read_calls", &R::read_calls, number, increase, "Calls that read"},
      {19, "write_calls", &R::write_calls, number, increase, "Calls that wrote"},
      {20, "storage_read", &R::storage_read_bytes, bytes, increase, "Fetched from storage"},
      {21, "storage_written", &R::storage_written_bytes, bytes, increase, "Sent to storage"},
      {22, "inferred_cpu", &R::inferred_cpu_us, microseconds, latest,
       "The part of its CPU time that is estimated, from its last sample to its end"},
      {23, "step", &R::step, text, "Its Slurm step, when a whole job is recorded"},
      {24, "openmp_work", &R::openmp_work_us, microseconds, increase,
       "Of all its threads, ended ones included"},
      {25, "openmp_teams", &R::openmp_teams_us, microseconds, increase,
       "The time of each parallel region, times its threads"},
      {26, "openmp_threads", &R::openmp_threads, number, latest, "In its largest team"},
      {27, "probe", &R::probe, number, latest, "1 if it was started with the probe"},
      {28, "storage_wait", &R::storage_wait_us, microseconds, increase,
       "Time that its threads waited for storage, estimated"},
      {29, "small_file_calls", &R::small_file_calls, number, increase,
       "Reads and writes, of 4 KiB or less on average, that were found to be of files"},
      {30, "small_file_bytes", &R::small_file_bytes, bytes, increase, "What those calls moved"},
      {31, "region", &R::region, text, "The path of the regions that it has open, in a summary"},
  });
};

template <>
struct Catalogue<ThreadRecord> {
  using R = ThreadRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::thread;
  static constexpr std::string_view name = "thread";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "When it was last seen"},
      {2, "serial", &R::serial, number, key, "Tells apart threads that had one tid"},
      {3, "process_serial", &R::process_serial, number, latest, "The `serial` of its process"},
      {4, "pid", &R::pid, number, latest, "Process id"},
      {5, "tid", &R::tid, number, latest, "Thread id"},
      {6, "start", &R::start_us, microseconds, latest, "When it started"},
      {7, "name", &R::name, text, "Thread name"},
      {8, "cpus_allowed", &R::cpus_allowed, cpu_list, "Affinity"},
      {9, "last_cpu", &R::last_cpu, number, latest, "The CPU it last ran on"},
      {10, "cpu", &R::cpu_us, microseconds, increase, "CPU time"},
      {11, "user", &R::user_us, microseconds, increase, "CPU time in user code"},
      {12, "system", &R::system_us, microseconds, increase, "CPU time in the kernel"},
      {13, "wait", &R::wait_us, microseconds, increase, "Ready to run, but waiting for a CPU"},
      {14, "voluntary_switches", &R::voluntary_switches, number, increase, "Times it gave up the CPU"},
      {15, "involuntary_switches", &R::involuntary_switches, number, increase,
       "Times the CPU was taken from it"},
      {16, "minor_faults", &R::minor_faults, number, increase, "Page faults served from memory"},
      {17, "major_faults", &R::major_faults, number, increase, "Page faults that waited for storage"},
      {18, "inferred_switches", &R::inferred_switches, number, latest,
       "How many of the switches have their kind estimated"},
      {19, "inferred_cpu", &R::inferred_cpu_us, microseconds, latest,
       "The part of its CPU time that is estimated, from its last sample to its end"},
      {20, "step", &R::step, text, "Its Slurm step, when a whole job is recorded"},
      {21, "role", &R::role, text, "Main, OpenMP, MPI, GPU or Other"},
      {22, "openmp_work", &R::openmp_work_us, microseconds, increase,
       "Elapsed in parallel regions, without waits for other threads"},
  });
};

template <>
struct Catalogue<TimelineRecord> {
  using R = TimelineRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::timeline;
  static constexpr std::string_view name = "timeline";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "End of the stretch"},
      {2, "cpu", &R::cpu_us, microseconds, increase, "The job's CPU time by then"},
      {3, "memory_peak", &R::memory_peak_bytes, bytes, latest, "Most memory needed within the stretch"},
      {4, "mpi", &R::mpi_us, microseconds, increase, "Time in MPI by then, summed over the ranks"},
      {5, "rank", &R::rank_us, microseconds, increase,
       "Time between MPI_Init and MPI_Finalize by then, summed over the ranks"},
      {6, "gpu_busy", &R::gpu_busy_us, microseconds, increase, "As the meter of that name"},
      {7, "gpu_span", &R::gpu_span_us, microseconds, increase, "Likewise"},
      {8, "storage_wait", &R::storage_wait_us, microseconds, increase, "The job's wait for storage by then"},
  });
};

template <>
struct Catalogue<GapRecord> {
  using R = GapRecord;
  using enum Unit;
  static constexpr Scope scope = Scope::gap;
  static constexpr std::string_view name = "gap";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "source", &R::source, text, "What could not be read"},
      {2, "cause", &R::cause, text, "Why"},
  });
};

template <>
struct Catalogue<PartRecord> {
  using R = PartRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::part;
  static constexpr std::string_view name = "part";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "Its end, or when it was last seen"},
      {2, "serial", &R::serial, number, key, "Numbers the parts of a recording"},
      {3, "kind", &R::kind, number, latest, "0 Slurm step, 1 mark, 2 command"},
      {4, "name", &R::name, text, "The step's id or the mark's name"},
      {5, "start", &R::start_us, microseconds, latest, "When it started"},
      {6, "ended", &R::ended, number, latest, "1 once it has"},
      {7, "cpu", &R::cpu_us, microseconds, latest, "CPU time"},
      {8, "user", &R::user_us, microseconds, latest, "CPU time in user code"},
      {9, "memory_peak", &R::memory_peak_bytes, bytes, latest, "Most memory needed"},
      {10, "read", &R::read_bytes, bytes, latest, "Read through system calls"},
      {11, "written", &R::written_bytes, bytes, latest, "Written through system calls"},
      {12, "oom_kills", &R::oom_kills, number, latest, "Out-of-memory kills during it"},
      {13, "own_cpu", &R::own_cpu_us, microseconds, latest, "jobcard's CPU time during it"},
      {14, "mpi", &R::mpi_us, microseconds, latest, "Time in MPI during it, summed over the ranks"},
      {15, "rank", &R::rank_us, microseconds, latest,
       "Time between MPI_Init and MPI_Finalize during it, summed over the ranks"},
  });
};

}  // namespace jobcard
