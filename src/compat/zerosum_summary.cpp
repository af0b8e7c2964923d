#include "compat/zerosum_summary.hpp"

#include <fmt/ranges.h>

#include <array>

#include "analysis/groups.hpp"
#include "model/cpu_set.hpp"
#include "model/formatted.hpp"
#include "model/launchers.hpp"
#include "model/printable.hpp"

namespace jobcard {
namespace {

std::string fixed(Figure value, int decimals) { return value ? formatted("{:.{}f}", *value, decimals) : "-"; }
std::string whole(Reading value) { return value ? std::to_string(*value) : "-"; }

std::string allowed(const std::string& cpus) {
  return formatted("CPUs allowed: [{}]\n", fmt::join(CpuSet::parse(cpus).members(), ","));
}

std::string thread_line(const ThreadRecord& thread) {
  const ThreadGroup shares = describe_thread(thread);
  std::string role = thread.role.empty() ? "Other" : printable(thread.role);
  if (role == "Main" && thread.openmp_work_us) role += ",OpenMP";
  return formatted("LWP {}: {:>11} - stime: {:>6}, utime: {:>6}, nv_ctx: {:>5}, ctx: {:>5}, {}",
                   whole(thread.tid), role, fixed(shares.system_percent, 2), fixed(shares.user_percent, 2),
                   whole(thread.involuntary_switches), whole(thread.voluntary_switches),
                   allowed(thread.cpus_allowed));
}

std::string gpu_lines(const Spread<GpuRecord>& gpu) {
  struct Level {
    std::string_view name;
    Reading GpuRecord::* member;
    double divisor;
  };
  constexpr auto levels = std::to_array<Level>({
      {"Clock Frequency, GLX (MHz)", &GpuRecord::clock_khz, 1000},
      {"Clock Frequency, SOC (MHz)", &GpuRecord::soc_clock_khz, 1000},
      {"Device Busy %", &GpuRecord::utilization_millipercent, 1000},
      {"Memory Busy %", &GpuRecord::memory_activity_millipercent, 1000},
      {"Power Average (W)", &GpuRecord::power_mw, 1000},
      {"Temperature (C)", &GpuRecord::temperature_millidegrees, 1000},
      {"Total GTT Bytes", &GpuRecord::host_memory_total_bytes, 1},
      {"Total VRAM Bytes", &GpuRecord::memory_total_bytes, 1},
      {"Total Visible VRAM Bytes", &GpuRecord::visible_memory_total_bytes, 1},
      {"UVD|VCN Activity", &GpuRecord::video_activity_millipercent, 1000},
      {"Used GTT Bytes", &GpuRecord::host_memory_used_bytes, 1},
      {"Used VRAM Bytes", &GpuRecord::memory_used_bytes, 1},
      {"Used Visible VRAM Bytes", &GpuRecord::visible_memory_used_bytes, 1},
      {"Voltage (mV)", &GpuRecord::voltage_mv, 1},
  });
  std::string text = "GPU " + whole(gpu.mean.index) + " - (metric: min avg max)\n";
  for (const Level& level : levels) {
    const auto of = [&](const GpuRecord& record) {
      return fixed(ratio(as_figure(record.*level.member), level.divisor), 6);
    };
    if (gpu.mean.*level.member)
      text += formatted("    {}: {} {} {}\n", level.name, of(gpu.minimum), of(gpu.mean), of(gpu.maximum));
  }
  return text;
}

std::string process_summary(const JobSummary& summary, const Snapshot& node, const ProcessRecord& process,
                            std::int64_t rank) {
  std::string threads;
  // Once OpenMP has bound the main thread, only all threads together tell what the process was given.
  CpuSet cpus = CpuSet::parse(process.cpus_allowed);
  for (const ThreadRecord& thread : node.threads) {
    if (thread.process_serial != process.serial) continue;
    threads += thread_line(thread);
    if (thread.role == "OpenMP") cpus.merge(CpuSet::parse(thread.cpus_allowed));
  }
  std::string text = formatted(
      "\nDuration of execution: {} s\n\nProcess Summary:\nMPI {:03} - PID {} - Node {} - {}\n"
      "LWP (thread) Summary:\n{}\nHardware Summary:\n",
      fixed(summary.job.elapsed_s, 4), rank, whole(process.pid), printable(node.run.node),
      allowed(cpus.list()), threads);
  for (const CpuRecord& cpu : node.cpus) {
    if (!cpus.contains(cpu.cpu.value_or(-1))) continue;
    const CpuGroup shares = describe_cpu(cpu);
    text += formatted("CPU {:0>3} - idle: {:>6}, system: {:>6}, user: {:>6}\n", whole(cpu.cpu),
                      fixed(shares.idle_percent, 2), fixed(shares.system_percent, 2),
                      fixed(shares.user_percent, 2));
  }
  for (const GpuSummary& gpu : summary.hardware.gpus) {
    if (gpu.node == node.run.node) text += gpu_lines(gpu.figures);
  }
  return text;
}

/// A rank may be a script around the program, so its busiest process stands for it.
std::map<std::int64_t, std::pair<const Snapshot*, const ProcessRecord*>> find_ranks(
    const JobSummary& summary) {
  const bool has_ranks = std::ranges::any_of(summary.nodes, [](const Snapshot& node) {
    return std::ranges::any_of(node.processes,
                               [](const ProcessRecord& process) { return process.rank.has_value(); });
  });
  std::map<std::int64_t, std::pair<const Snapshot*, const ProcessRecord*>> ranks;
  for (const Snapshot& node : summary.nodes) {
    for (const ProcessRecord& process : node.processes) {
      if ((has_ranks && !process.rank) || is_launcher(process.name)) continue;
      auto& busiest = ranks[process.rank.value_or(0)];
      if (busiest.second == nullptr || process.cpu_us > busiest.second->cpu_us) busiest = {&node, &process};
    }
  }
  return ranks;
}

}  // namespace

std::map<std::int64_t, std::string> zerosum_summaries(const JobSummary& summary) {
  std::map<std::int64_t, std::string> texts;
  for (const auto& [rank, found] : find_ranks(summary))
    texts[rank] = process_summary(summary, *found.first, *found.second, rank);
  Reading sender;
  for (const MpiSummary::Traffic& traffic : summary.mpi.traffic) {
    const auto text = texts.find(traffic.sender.value_or(-1));
    if (text == texts.end() || !traffic.receiver) continue;
    if (std::exchange(sender, traffic.sender) != traffic.sender)
      text->second += "\nP2P Communication Summary:\n";
    text->second += formatted("Sent {} bytes to rank {} in {} calls\n", whole(traffic.bytes),
                              *traffic.receiver, whole(traffic.messages));
  }
  return texts;
}

}  // namespace jobcard
