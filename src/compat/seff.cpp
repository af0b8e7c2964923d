// Slurm's seff, with the GPU lines that some sites add.

#include <cmath>
#include <future>

#include "analysis/ending.hpp"
#include "compat/stand_in.hpp"
#include "inquiry/lookup.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "scheduler/slurm_command.hpp"
#include "scheduler/values.hpp"

namespace jobcard {
namespace {

/// What seff shows of a job, and no card does.
struct Identity {
  std::string raw_id;
  std::string id;
  std::string user{};
  std::string group{};
};

Identity ask_identity(const std::string& job, std::int64_t patience_us) {
  Identity found{job, job};
  ask_slurm({"sacct", "--allocations", "--allusers", "--noheader", "--parsable2",
             "--format=JobIDRaw,JobID,User,Group", "--jobs=" + job},
            patience_us, [&](std::string_view line) {
              Identity listed;
              for (std::string* field : {&listed.raw_id, &listed.id, &listed.user, &listed.group})
                *field = take_until(line, '|');
              if (listed.raw_id == job || listed.id == job) found = listed;
            });
  return found;
}

std::string or_unknown(const std::string& text) { return text.empty() ? "unknown" : printable(text); }
std::string unknown(const std::string& because) {
  return because.empty() ? "unknown" : "unknown (" + printable(because) + ")";
}
std::string clock(Figure seconds) { return seconds ? clock_time(std::round(*seconds), false) : "unknown"; }

std::string size(double bytes) {
  double amount = bytes / mebibyte;
  std::string_view units = "MGTP";
  for (; amount >= 1024 && units.size() > 1; units.remove_prefix(1)) amount /= 1024;
  return formatted("{:.2f} {}B", amount, units.front());
}

std::string identity_lines(const JobSummary& summary, const Identity& identity, const std::string& step) {
  const JobSummary::Job& job = summary.job;
  std::string text = "Job ID: " + printable(identity.raw_id + step) + "\n";
  if (identity.id.contains('_')) text += "Array Job ID: " + printable(identity.id) + "\n";
  text += formatted("Cluster: {}\nUser/Group: {}/{}\nState: {}", or_unknown(job.cluster),
                    or_unknown(identity.user), or_unknown(identity.group), printable(job.state));
  if (job.exit_code && !is_unfinished(job.state)) text += formatted(" (exit code {})", *job.exit_code);
  const Reading cpus = summary.requested.cpus;
  const Figure per_node = ratio(as_figure(cpus), as_figure(job.nodes));
  if (cpus == 1 || !per_node) return text + "\nCores: " + (cpus ? std::to_string(*cpus) : "unknown") + "\n";
  return text + formatted("\nNodes: {}\nCores per node: {:g}\n", *job.nodes, *per_node);
}

std::string cpu_lines(const JobSummary& summary) {
  const Figure percent = summary.efficiency.cpu_percent;
  const Figure core_s = product(summary.job.elapsed_s, as_figure(summary.requested.cpus));
  return formatted("CPU Utilized: {}\nCPU Efficiency: {}\nJob Wall-clock time: {}\n",
                   clock(summary.cpu.used_s),
                   percent ? formatted("{:.2f}% of {} core-walltime", *percent, clock(core_s))
                           : unknown(summary.cpu.unknown_because),
                   clock(summary.job.elapsed_s));
}

/// From accounting, the share is of all nodes together, as seff's amounts are. A recording's is of the
/// fullest.
std::string memory_lines(const JobSummary& summary) {
  const JobSummary::Memory& memory = summary.memory;
  const Figure percent = summary.efficiency.memory_percent;
  const Figure per_node = as_figure(summary.requested.memory_bytes);
  const double nodes = as_figure(summary.job.nodes).value_or(1);
  std::string used = memory.peak_bytes
                         ? size(*as_figure(memory.peak_bytes)) + (nodes > 1 ? " (on the fullest node)" : "")
                         : unknown(memory.unknown_because);
  std::string efficiency = "unknown";
  if (percent && per_node) {
    const bool of_all = nodes > 1 && summary.nodes.empty();
    efficiency = formatted("{:.2f}% of {}", *percent, size(*per_node * (of_all ? nodes : 1)));
    if (nodes > 1 && !of_all) efficiency += " per node";
    if (of_all) {
      used = size(*percent / 100 * *per_node * nodes) + " (estimated maximum)";
      efficiency += " (" + size(*per_node) + "/node)";
    }
  }
  if (memory.peak_bytes && memory.at_least) used += " (at least)";
  return "Memory Utilized: " + used + "\nMemory Efficiency: " + efficiency + "\n";
}

std::string gpu_lines(const JobSummary& summary) {
  if (summary.requested.gpus <= Reading(0)) return "";
  const std::string type = summary.demands.empty() ? "" : summary.demands.front().gpu_type;
  const Figure percent = summary.efficiency.gpu_percent;
  const Figure vram_mib = ratio(as_figure(summary.gpu.memory_peak_bytes), mebibyte);
  return formatted("GPUs reserved: {} (x{})\nGPU Utilized: {}\nGPU VRAM Utilized: {}\n",
                   type.empty() ? "gpu" : printable(type), *summary.requested.gpus,
                   percent ? formatted("{:.0f}%", *percent) : "unknown",
                   vram_mib ? formatted("{:.0f} MB", *vram_mib) : "unknown");
}

int report(const Call& call) {
  for (const std::string& word : call.words) {
    if (word.starts_with('-')) return call.refuse(word);
  }
  if (call.words.size() != 1 || !is_job_id(call.words.front()))
    return call.mistake("give one JOB or JOB.STEP");
  const std::string& target = call.words.front();
  const std::string job = target.substr(0, target.find('.'));
  const std::string step = target.substr(job.size());
  const Settings settings = load_settings_aloud();
  const auto summarise_id = [&](const std::string& id) {
    return look_up({id + step, settings.dir, settings.slurm_patience_us,
                    step.empty() ? Depth::card : Depth::all_threads});
  };
  auto asking = std::async(std::launch::async, ask_identity, job, settings.slurm_patience_us);
  auto summary = summarise_id(job);
  const Identity identity = asking.get();
  // To seff, the id of an array or a heterogeneous job is that of one member.
  const bool is_waiting_range = identity.id.contains('[');
  if ((!summary || summary->family) && identity.id != job && !is_waiting_range)
    summary = summarise_id(identity.id);
  if (!summary) return fail(summary.error());

  const std::string& state = summary->job.state;
  if (summary->family && !is_waiting_range)
    return fail(
        {"job " + job + " is several jobs", "", "Name one of them, or see 'jobcard report " + job + "'."});
  std::string text = identity_lines(*summary, identity, step);
  if (state == "PENDING") return print(text + "Efficiency not available for jobs in the PENDING state.\n");
  text += cpu_lines(*summary) + memory_lines(*summary) + gpu_lines(*summary);
  if (is_unfinished(state))
    text += "WARNING: Efficiency statistics may be misleading for " + printable(state) + " jobs.\n";
  return print(text);
}

}  // namespace

const StandIn seff{"seff", "", true, "JOB[.STEP]\n\nAs 'jobcard report', which also says what to change.",
                   report};

}  // namespace jobcard
