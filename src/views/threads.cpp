
#include "analysis/amounts.hpp"
#include "analysis/groups.hpp"
#include "analysis/nodes.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "views/card.hpp"

namespace jobcard {
namespace {

constexpr std::size_t name_columns = 15;

std::string number(Reading value) { return value ? std::to_string(*value) : "-"; }
std::string or_dash(const std::string& text) { return text.empty() ? "-" : text; }

std::string id_or_count(Reading id, std::size_t members) {
  return members == 1 ? number(id) : std::to_string(members) + "x";
}

std::string describe(const Binding& binding) {
  return or_dash(binding.cpus) + (binding.each ? formatted(" ({} each)", *binding.each) : "");
}

std::string process_table(const std::vector<ProcessGroup>& groups) {
  TextTable table({"PID", "<NAME", "RANK", "CPU", "BUSY", "MEMORY", "READ", "WRITTEN", "<CPUS"});
  for (const ProcessGroup& group : groups) {
    table.add_row({id_or_count(group.members.front()->pid, group.members.size()),
                   printable(group.name, name_columns), printable(or_dash(group.ranks), 9),
                   format_duration(group.cpu_s), format_percent(group.busy_percent),
                   format_bytes(as_figure(group.memory_peak_bytes)), format_bytes(group.read_bytes),
                   format_bytes(group.written_bytes), describe(group.binding)});
  }
  return table.text();
}

std::string caption(const ProcessGroup& process) {
  const bool one = process.members.size() == 1;
  const std::string which = one ? "process " + number(process.members.front()->pid)
                                : std::to_string(process.members.size()) + " processes";
  const std::string ranks = process.ranks.empty() ? "" : (one ? ", rank " : ", ranks ") + process.ranks;
  return printable(process.name, name_columns) + ": " + which + ranks +
         (process.node.empty() ? "" : ", on " + printable(process.node, 32));
}

std::string thread_table(const std::vector<ProcessGroup>& groups, bool with_work) {
  const auto columns = [&](std::vector<std::string> cells) {
    constexpr int work_column = 6;
    if (!with_work) cells.erase(cells.begin() + work_column);
    return cells;
  };
  TextTable table(columns(
      {"TID", "<NAME", "<ROLE", "USER", "SYS", "WAIT", "WORK", "NVCTX", "CTX", "FAULTS", "LAST", "<CPUS"}));
  for (const ProcessGroup& process : groups) {
    if (groups.size() > 1 && !process.threads.empty()) table.add_caption(caption(process));
    for (const ThreadGroup& group : process.threads) {
      const ThreadRecord& first = *group.members.front();
      table.add_row(
          columns({"  " + id_or_count(first.tid, group.members.size()), printable(group.name, name_columns),
                   printable(or_dash(group.role), name_columns), format_percent(group.user_percent),
                   format_percent(group.system_percent), format_percent(group.wait_percent),
                   format_percent(group.openmp_work_percent), format_count(group.involuntary_switches),
                   format_count(group.voluntary_switches), format_count(group.faults),
                   group.members.size() == 1 ? number(first.last_cpu) : "", describe(group.binding)}));
    }
  }
  return table.text() +
         (with_work ? "  WORK: in OpenMP's parallel regions, and not waiting for other threads.\n" : "");
}

std::string cpu_table(std::span<const Snapshot> nodes) {
  TextTable table({"USER", "SYS", "IDLE", "NUMA", "<CORE", "<CPU"});
  for (const CpuGroup& group : group_cpus(nodes)) {
    table.add_row({format_percent(group.user_percent), format_percent(group.system_percent),
                   format_percent(group.idle_percent), number(group.numa_node),
                   printable(or_dash(group.cores), 20), or_dash(group.cpus)});
  }
  return table.text();
}

std::string node_lines(const Snapshot& measured) {
  const NodeRecord& node = measured.node;
  const auto load = [](const NodeRecord& level) {
    return format_number(level.load_thousandths ? Figure(static_cast<double>(*level.load_thousandths) / 1000)
                                                : std::nullopt);
  };
  const auto stalled = [&](Reading time_us) {
    return format_percent(percent_of(
        as_figure(time_us), as_figure(node.time_us.value_or(0) - measured.run.joined_us.value_or(0))));
  };
  const auto bytes = [](Reading amount) { return format_bytes(as_figure(amount)); };
  const auto line = [](std::string_view name, bool known, const std::string& text) {
    return wrapped(formatted("  {:<10}", name), known ? text : "unknown");
  };
  std::string text =
      line("Memory", node.memory_total_bytes.has_value(),
           "at most " + bytes(measured.node_levels.maximum.memory_used_bytes) + " of " +
               bytes(node.memory_total_bytes) + " in use") +
      line("Load", node.load_thousandths.has_value(),
           load(measured.node_levels.mean) + " on average, at most " + load(measured.node_levels.maximum)) +
      line("Pressure", node.cpu_pressure_us.has_value(),
           formatted("tasks waited for CPU {}, memory {} and I/O {} of the time",
                     stalled(node.cpu_pressure_us), stalled(node.memory_pressure_us),
                     stalled(node.io_pressure_us))) +
      line("Network", node.received_bytes.has_value(),
           bytes(node.received_bytes) + " received, " + bytes(node.sent_bytes) + " sent");
  return text;
}

std::string hardware_sections(const JobSummary& summary, TextStyle style) {
  constexpr std::size_t most_nodes_apart = 4;
  const std::string scope = " (the job's CPUs, whoever used them)";
  if (summary.nodes.size() > most_nodes_apart)
    return section("Hardware threads of all nodes", scope, style) + cpu_table(summary.nodes);
  std::string text;
  for (const Snapshot& node : summary.nodes) {
    const std::string where = summary.nodes.size() > 1 ? " of " + printable(node.run.node, 20) : "";
    if (!node.cpus.empty()) text += section("Hardware threads" + where, scope, style) + cpu_table({&node, 1});
  }
  return text;
}

}  // namespace

std::string threads_text(const JobSummary& summary, TextStyle style) {
  const std::vector<ProcessGroup> groups = group_processes(summary.nodes);
  if (summary.nodes.empty()) return "\nThreads are known only for one job that jobcard recorded.\n";
  std::string text;
  if (groups.empty()) {
    text += "\nNo process or thread was recorded.\n";
  } else {
    text += section("Processes", " (READ and WRITTEN include children that were waited for)", style) +
            process_table(groups);
    text += section("Threads", " (WAIT: for a CPU; NVCTX, CTX: forced and voluntary switches)", style) +
            thread_table(groups, summary.openmp.work_s.has_value());
  }
  if (const Figure rest_s = unlisted_cpu_s(summary)) {
    text += wrapped("  ", format_duration(rest_s) +
                              " of CPU time is in no row: threads used it and ended between two samples.");
  }
  if (const Reading dropped = summary.measured.run.rows_dropped; dropped > Reading(0)) {
    text += wrapped("  ", number(dropped) +
                              " more processes and threads count in the totals, but were left out to keep "
                              "the recording small.");
  }
  text += hardware_sections(summary, style);
  const Snapshot& first = summary.nodes.front();
  if (summary.nodes.size() == 1) text += section("Node", " (other jobs included)", style) + node_lines(first);
  if (!first.gaps.empty()) text += section("Not measured", "", style);
  for (const GapRecord& gap : first.gaps)
    text += wrapped("  " + printable(gap.source, 20) + ": ", printable(gap.cause));
  return text;
}

std::string nodes_text(const JobSummary& summary, TextStyle style) {
  if (summary.nodes.empty()) return "\nNodes are known only for one job that jobcard recorded.\n";
  TextTable table({"<NODE", "CPUS", "BUSY", "MEMORY", "READ", "WRITTEN", "RECEIVED", "<SENT"});
  for (const Snapshot& node : summary.nodes) {
    const auto bytes = [](Reading amount) { return format_bytes(as_figure(amount)); };
    table.add_row({printable(node.run.node, 14), number(node.run.requested_cpus),
                   format_percent(busy_percent(node)), bytes(node.job.memory_peak_bytes),
                   bytes(node.job.read_bytes), bytes(node.job.written_bytes), bytes(node.node.received_bytes),
                   bytes(node.node.sent_bytes)});
  }
  return section("Nodes", " (RECEIVED and SENT include other jobs)", style) + table.text();
}

}  // namespace jobcard
