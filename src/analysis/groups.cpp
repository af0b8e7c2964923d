#include "analysis/groups.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "model/cpu_set.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_unfolded = 16;
constexpr std::size_t most_folded = 24;

template <class Record>
using Members = std::vector<const Record*>;

template <class Record>
Figure sum(const Members<Record>& members, Reading Record::* member) {
  Figure total;
  for (const Record* record : members) {
    if (record->*member) total = total.value_or(0) + static_cast<double>(*(record->*member));
  }
  return total;
}

template <class Record>
Figure mean(const Members<Record>& members, Reading Record::* member) {
  const Figure total = sum(members, member);
  return total ? Figure(*total / static_cast<double>(members.size())) : std::nullopt;
}

/// Start times and the split of CPU time come in ticks, so a shorter life gives no usable share.
template <class Record>
Figure share_of_life(const Members<Record>& members, Reading Record::* member) {
  constexpr double shortest_life_us = 50'000;
  const double life_us =
      sum(members, &Record::time_us).value_or(0) - sum(members, &Record::start_us).value_or(0);
  if (life_us < shortest_life_us * static_cast<double>(members.size())) return std::nullopt;
  return percent_of(sum(members, member), life_us);
}

/// Idle, or a quarter of a CPU to a step.
std::int64_t band(Figure percent) {
  return percent > Figure(2) ? 1 + std::llround(std::min(*percent, 1e9) / 25) : 0;
}

/// "worker-12" and "worker-3" are both "worker-*".
std::string name_pattern(const std::string& name) {
  std::string pattern;
  for (const char letter : name) {
    const bool digit = letter >= '0' && letter <= '9';
    if (!digit || !pattern.ends_with('*')) pattern += digit ? '*' : letter;
  }
  return pattern;
}

template <class Record>
std::string common_name(const Members<Record>& members) {
  const std::string& first = members.front()->name;
  const auto all = [&](const auto& holds) { return std::all_of(members.begin(), members.end(), holds); };
  if (all([&](const Record* record) { return record->name == first; })) return first;
  const std::string pattern = name_pattern(first);
  return all([&](const Record* record) { return name_pattern(record->name) == pattern; }) ? pattern
                                                                                          : "(various)";
}

template <class Record>
Binding binding_of(const Members<Record>& members) {
  std::set<std::string_view> lists;
  for (const Record* record : members) lists.insert(record->cpus_allowed);
  CpuSet all;
  std::set<int> widths;
  for (const std::string_view list : lists) {
    const CpuSet cpus = CpuSet::parse(list);
    all.merge(cpus);
    widths.insert(cpus.count());
  }
  return {all.list(), lists.size() > 1 && widths.size() == 1 ? Reading(*widths.begin()) : std::nullopt};
}

template <class Record>
std::string ranges_of(const Members<Record>& members, Reading Record::* member) {
  std::set<int> numbers;
  for (const Record* record : members) {
    if (record->*member) numbers.insert(static_cast<int>(*(record->*member)));
  }
  return format_ranges({numbers.begin(), numbers.end()});
}

/// One group per record if they are few, else one per key, in order of appearance.
template <class Record, class KeyOf>
std::vector<Members<Record>> fold(const Members<Record>& records, const KeyOf& key_of,
                                  bool even_if_few = false) {
  std::vector<Members<Record>> groups;
  std::map<decltype(key_of(*records.front())), std::size_t> positions;
  for (const Record* record : records) {
    const std::size_t position = records.size() <= most_unfolded && !even_if_few
                                     ? groups.size()
                                     : positions.emplace(key_of(*record), groups.size()).first->second;
    if (position == groups.size()) groups.emplace_back();
    groups[position].push_back(record);
  }
  return groups;
}

/// If folding still leaves too many groups, the least busy become one.
template <class Record>
std::vector<Members<Record>> keep_busiest(std::vector<Members<Record>> groups) {
  if (groups.size() <= most_folded) return groups;
  std::multimap<Figure, Members<Record>, std::greater<>> by_cpu;
  for (auto& group : groups) by_cpu.emplace(sum(group, &Record::cpu_us), std::move(group));
  groups.clear();
  for (auto& [cpu_us, group] : by_cpu) {
    if (groups.size() < most_folded) groups.emplace_back();
    groups.back().insert(groups.back().end(), group.begin(), group.end());
  }
  return groups;
}

template <class Record>
Members<Record> pointers_to(std::span<const Snapshot> nodes, std::vector<Record> Snapshot::* list) {
  Members<Record> members;
  for (const Snapshot& node : nodes) {
    for (const Record& record : node.*list) members.push_back(&record);
  }
  return members;
}

std::vector<ThreadGroup> group_threads(const Members<ThreadRecord>& threads, bool of_several_processes) {
  const auto key_of = [](const ThreadRecord& thread) {
    return std::tuple(thread.role, name_pattern(thread.name), CpuSet::parse(thread.cpus_allowed).count(),
                      band(share_of_life({&thread}, &ThreadRecord::cpu_us)),
                      band(share_of_life({&thread}, &ThreadRecord::wait_us)),
                      band(share_of_life({&thread}, &ThreadRecord::openmp_work_us)));
  };
  std::vector<ThreadGroup> groups;
  for (const auto& members : keep_busiest(fold(threads, key_of, of_several_processes))) {
    const std::string role = members.front()->role;
    const bool one_role =
        std::ranges::all_of(members, [&](const auto* thread) { return thread->role == role; });
    Figure faults = mean(members, &ThreadRecord::minor_faults);
    if (faults) *faults += mean(members, &ThreadRecord::major_faults).value_or(0);
    groups.push_back(
        {members, common_name(members), one_role ? role : "", share_of_life(members, &ThreadRecord::user_us),
         share_of_life(members, &ThreadRecord::system_us), share_of_life(members, &ThreadRecord::wait_us),
         share_of_life(members, &ThreadRecord::openmp_work_us),
         mean(members, &ThreadRecord::involuntary_switches), mean(members, &ThreadRecord::voluntary_switches),
         faults, binding_of(members)});
  }
  return groups;
}

CpuGroup describe_cpus(const Members<CpuRecord>& members) {
  double total_us = 0;
  for (const auto time :
       {&CpuRecord::user_us, &CpuRecord::system_us, &CpuRecord::idle_us, &CpuRecord::stolen_us}) {
    total_us += sum(members, time).value_or(0);
  }
  return {ranges_of(members, &CpuRecord::cpu),
          ranges_of(members, &CpuRecord::core),
          members.front()->numa_node,
          percent_of(sum(members, &CpuRecord::user_us), total_us),
          percent_of(sum(members, &CpuRecord::system_us), total_us),
          percent_of(sum(members, &CpuRecord::idle_us), total_us)};
}

}  // namespace

Figure unlisted_cpu_s(const JobSummary& summary) {
  const double used_s = summary.cpu.used_s.value_or(0);
  const double rest_s =
      used_s - sum(pointers_to(summary.nodes, &Snapshot::threads), &ThreadRecord::cpu_us).value_or(0) / 1e6;
  return rest_s > used_s / 50 + 0.02 ? Figure(rest_s) : std::nullopt;
}

ThreadGroup describe_thread(const ThreadRecord& thread) { return group_threads({&thread}, false).front(); }
CpuGroup describe_cpu(const CpuRecord& cpu) { return describe_cpus({&cpu}); }

std::vector<ProcessGroup> group_processes(const std::vector<Snapshot>& nodes) {
  std::map<Reading, Members<ThreadRecord>> threads_by_process;
  for (const ThreadRecord* thread : pointers_to(nodes, &Snapshot::threads))
    threads_by_process[thread->process_serial].push_back(thread);
  std::map<const ProcessRecord*, std::string_view> node_of;
  for (const Snapshot& node : nodes) {
    for (const ProcessRecord& process : node.processes)
      node_of[&process] = nodes.size() > 1 ? std::string_view(node.run.node) : "";
  }
  const auto key_of = [](const ProcessRecord& process) {
    return std::tuple(name_pattern(process.name), process.rank.has_value(),
                      CpuSet::parse(process.cpus_allowed).count(),
                      band(share_of_life({&process}, &ProcessRecord::cpu_us)));
  };
  std::vector<ProcessGroup> groups;
  for (const auto& members : keep_busiest(fold(pointers_to(nodes, &Snapshot::processes), key_of))) {
    Members<ThreadRecord> threads;
    Reading memory_peak_bytes;
    for (const ProcessRecord* process : members) {
      const auto own = threads_by_process.extract(process->serial);
      if (own) threads.insert(threads.end(), own.mapped().begin(), own.mapped().end());
      memory_peak_bytes = std::max(memory_peak_bytes, process->memory_peak_bytes);
    }
    const Figure cpu_us = sum(members, &ProcessRecord::cpu_us);
    groups.push_back(
        {members, common_name(members), ranges_of(members, &ProcessRecord::rank),
         std::string(node_of[members.front()] == node_of[members.back()] ? node_of[members.front()] : ""),
         cpu_us ? Figure(*cpu_us / 1e6) : std::nullopt, share_of_life(members, &ProcessRecord::cpu_us),
         memory_peak_bytes, sum(members, &ProcessRecord::read_bytes),
         sum(members, &ProcessRecord::written_bytes), binding_of(members),
         group_threads(threads, members.size() > 1)});
  }
  return groups;
}

std::vector<CpuGroup> group_cpus(std::span<const Snapshot> nodes) {
  const auto key_of = [](const CpuRecord& cpu) {
    const CpuGroup alone = describe_cpus({&cpu});
    return std::tuple(cpu.numa_node, band(alone.user_percent), band(alone.system_percent));
  };
  std::vector<CpuGroup> groups;
  for (const auto& members : fold(pointers_to(nodes, &Snapshot::cpus), key_of))
    groups.push_back(describe_cpus(members));
  return groups;
}

}  // namespace jobcard
