
#include <algorithm>
#include <map>
#include <set>

#include "charts/parts.hpp"
#include "model/cpu_set.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_nodes = 4;
constexpr std::size_t most_threads = 128;

/// A thread's CPU time, by the CPU that it was on at the sample after.
struct Visits {
  std::map<Reading, std::int64_t> cpu_us;
  std::int64_t counted_us = 0;

  void add(const ThreadRecord& row) {
    if (row.cpu_us <= Reading(counted_us)) return;
    cpu_us[row.last_cpu] += *row.cpu_us - counted_us;
    counted_us = *row.cpu_us;
  }
};

std::set<std::size_t> choose_nodes(const JobSummary& summary, const Diagnosis& diagnosis) {
  std::set<std::size_t> chosen;
  for (const Finding& finding : diagnosis.findings) {
    const auto is_blamed = [&](const ProcessRecord& process) {
      return process.rank && std::ranges::binary_search(finding.ranks, *process.rank);
    };
    for (std::size_t at = 0; at < summary.nodes.size() && chosen.size() < most_nodes - 1; ++at) {
      if (std::any_of(summary.nodes[at].processes.begin(), summary.nodes[at].processes.end(), is_blamed))
        chosen.insert(at);
    }
  }
  const std::size_t first_few = summary.nodes.size() <= most_nodes ? summary.nodes.size() : 1;
  for (std::size_t at = 0; at < first_few; ++at) chosen.insert(at);
  return chosen;
}

/// The busiest, without those under a hundredth of it, in the order in which they were found.
std::vector<const ThreadRecord*> choose_threads(const Snapshot& node) {
  std::vector<const ThreadRecord*> threads;
  for (const ThreadRecord& thread : node.threads) {
    if (thread.cpu_us > Reading(0) && thread.last_cpu) threads.push_back(&thread);
  }
  std::ranges::stable_sort(threads,
                           [](const auto* left, const auto* right) { return left->cpu_us > right->cpu_us; });
  threads.resize(std::min(threads.size(), most_threads));
  while (!threads.empty() && *threads.back()->cpu_us < *threads.front()->cpu_us / 100) threads.pop_back();
  return threads;
}

std::vector<bool> within(const std::string& cpu_list, const std::vector<Placement::Cpu>& cpus) {
  const CpuSet set = CpuSet::parse(cpu_list);
  std::vector<bool> flags;
  flags.reserve(cpus.size());
  for (const Placement::Cpu& cpu : cpus) flags.push_back(set.contains(cpu.number));
  return flags;
}

Placement::Thread row_of(const ThreadRecord& thread, Reading rank, Visits& visits,
                         const std::vector<Placement::Cpu>& cpus) {
  const std::string name =
      printable(thread.name, 20) +
      (thread.role == "Main" || thread.role == "Other" ? "" : " " + printable(thread.role, 8));
  Placement::Thread row{
      formatted("{}{} {}", rank ? formatted("rank {}: ", *rank) : "", name, thread.tid.value_or(0)),
      within(thread.cpus_allowed, cpus),
      {}};
  visits.add(thread);
  const double life_us =
      std::max(as_figure(thread.time_us).value_or(0) - as_figure(thread.start_us).value_or(0),
               static_cast<double>(visits.counted_us));
  for (const Placement::Cpu& cpu : cpus)
    row.percent.push_back(static_cast<float>(100 * static_cast<double>(visits.cpu_us[cpu.number]) / life_us));
  return row;
}

Placement map_node(const JobSummary& summary, std::size_t position) {
  const Snapshot& node = summary.nodes[position];
  Placement map;
  map.node = printable(node.run.node, 32);
  for (const CpuRecord& cpu : node.cpus) map.cpus.push_back({cpu.cpu.value_or(0), cpu.core, cpu.numa_node});
  std::ranges::stable_sort(map.cpus, [](const auto& left, const auto& right) {
    return std::tie(left.numa_node, left.core) < std::tie(right.numa_node, right.core);
  });
  for (const auto& [name, gpu] : summary.hardware.gpus) {
    if (name == node.run.node)
      map.gpus.push_back(
          {formatted("GPU {}", gpu.mean.index.value_or(0)), within(gpu.mean.cpus_near, map.cpus)});
  }
  std::vector<const ThreadRecord*> threads = choose_threads(node);
  std::map<std::pair<Reading, Reading>, Visits> visits;
  for (const ThreadRecord* thread : threads) visits[{thread->tid, thread->start_us}];
  const auto take = [&](const Series& block) {
    for (const ThreadRecord& row : block.threads.values) {
      if (const auto found = visits.find({row.tid, row.start_us}); found != visits.end())
        found->second.add(row);
    }
  };
  for (const SeriesFile& file : files_of(summary, position))
    static_cast<void>(read_series(file.path, take, std::array{Scope::thread}));
  std::map<Reading, Reading> ranks;
  for (const ProcessRecord& process : node.processes) ranks[process.serial] = process.rank;
  const auto order = [&](const ThreadRecord* thread) {
    return std::tuple(ranks[thread->process_serial], thread->process_serial, thread->serial);
  };
  std::ranges::sort(threads, [&](const auto* left, const auto* right) { return order(left) < order(right); });
  for (const ThreadRecord* thread : threads)
    map.threads.push_back(
        row_of(*thread, ranks[thread->process_serial], visits[{thread->tid, thread->start_us}], map.cpus));
  if (threads.size() < node.threads.size())
    map.caption = formatted("The busiest {} of {} threads.", threads.size(), node.threads.size());
  return map;
}

}  // namespace

std::vector<Placement> map_placements(const JobSummary& summary, const Diagnosis& diagnosis) {
  std::vector<Placement> maps;
  for (const std::size_t node : choose_nodes(summary, diagnosis)) {
    // Of most nodes of a very large job only a sample was read.
    if (2 * std::ssize(summary.nodes[node].cpus) <
        CpuSet::parse(summary.nodes[node].run.cpus_available).count())
      continue;
    if (Placement map = map_node(summary, node); !map.cpus.empty() && !map.threads.empty())
      maps.push_back(std::move(map));
  }
  return maps;
}

}  // namespace jobcard
