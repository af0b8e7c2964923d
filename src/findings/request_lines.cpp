#include "findings/request_lines.hpp"

#include <fmt/ranges.h>

#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard {
namespace {

/// What is left of a card's line beside "Next time:".
constexpr std::size_t most_columns = 68;

struct Options {
  std::vector<std::string> added;
  std::vector<std::string> replaced;  ///< Those that the job has, or may have, and must lose.
};

std::string memory_request(std::int64_t bytes) {
  const std::int64_t mib = (bytes + mebibyte - 1) / mebibyte;
  return mib % 1024 == 0 ? formatted("{}G", mib / 1024) : formatted("{}M", mib);
}

void add_layout(Options& options, const Demand& demand, const TaskLayout& layout) {
  if (layout.nodes != demand.nodes) options.added.push_back(formatted("--nodes={}", layout.nodes));
  if (layout.nodes != demand.nodes || layout.tasks != demand.asked_tasks) {
    options.added.push_back(formatted("--ntasks={}", layout.tasks));
    // Beside an older --ntasks-per-node, Slurm would allocate by that, or refuse the job.
    if (!demand.options_are_all || demand.has_option("ntasks-per-node"))
      options.added.push_back(formatted("--ntasks-per-node={}", layout.tasks / layout.nodes));
  }
  options.added.push_back(formatted("--cpus-per-task={}", layout.cpus_per_task));
  if (!demand.options_are_all && demand.gpus > 0) options.replaced.emplace_back("--cpus-per-gpu");
}

void add_gpus(Options& options, const Demand& demand, std::int64_t per_node, std::int64_t nodes) {
  const bool is_plain = demand.gpu_type.find_first_of(" \t\"'#\\") == std::string::npos;
  const std::string type = demand.gpu_type.empty() || !is_plain ? "" : demand.gpu_type + ":";
  if (demand.has_option("gpus")) options.added.push_back(formatted("--gpus={}{}", type, per_node * nodes));
  if (demand.has_option("gpus-per-node")) {
    options.added.push_back(formatted("--gpus-per-node={}{}", type, per_node));
  } else if (!demand.has_option("gpus")) {
    options.added.push_back(formatted("--gres=gpu:{}{}", type, per_node));
  }
}

/// sbatch refuses any two of --mem, --mem-per-cpu and --mem-per-gpu.
void add_memory(Options& options, const Demand& demand, const Resizing& resizing) {
  const auto add = [&](std::string_view name, std::int64_t shares, std::int64_t nodes) {
    options.added.push_back(
        formatted("--{}={}", name, memory_request(*resizing.memory_bytes / shares * nodes)));
  };
  if (!memory_follows_layout(demand)) {
    add("mem", 1, 1);
    if (demand.has_option("mem")) return;
    const bool is_unknown = !demand.has_memory_option() && !demand.options_are_all;
    if (is_unknown || demand.has_option("mem-per-cpu")) options.replaced.emplace_back("--mem-per-cpu");
    if (is_unknown && demand.gpus > 0) options.replaced.emplace_back("--mem-per-gpu");
  } else if (demand.has_option("mem-per-gpu")) {
    add("mem-per-gpu", resizing.gpus_per_node.value_or(*demand.gpus / demand.nodes), 1);
  } else if (const auto& layout = resizing.layout) {
    add("mem-per-cpu", layout->tasks * layout->cpus_per_task, layout->nodes);
  } else {
    add("mem-per-cpu", *demand.cpus, demand.nodes);
  }
}

std::vector<std::string> for_jobcard_run(const Resizing& resizing) {
  std::string line;
  if (resizing.layout)
    line += formatted(" --cpus {}", resizing.layout->tasks * resizing.layout->cpus_per_task);
  if (resizing.memory_bytes) line += " --mem " + memory_request(*resizing.memory_bytes);
  if (resizing.time_s) line += " --time " + time_request(*resizing.time_s);
  return line.empty() ? std::vector<std::string>() : std::vector{"jobcard run" + line};
}

}  // namespace

bool memory_follows_layout(const Demand& demand) {
  if (demand.has_option("mem")) return false;
  if (demand.has_option("mem-per-gpu")) return demand.gpus >= demand.nodes;
  // Where Slurm rounded the CPUs up, it is not known for how many of them it counts memory.
  return demand.has_option("mem-per-cpu") && demand.cpus > 0 &&
         demand.asked_cpus.value_or(*demand.cpus) == demand.cpus;
}

std::string time_request(std::int64_t seconds) {
  const std::int64_t minutes = (seconds + 59) / 60;
  const std::int64_t days = minutes / 60 / 24;
  return (days > 0 ? formatted("{}-", days) : "") +
         formatted("{:02}:{:02}:00", minutes / 60 % 24, minutes % 60);
}

std::vector<std::string> request_lines(const Demand& demand, const Resizing& resizing) {
  if (!demand.under_slurm) return for_jobcard_run(resizing);
  Options options;
  if (resizing.layout) add_layout(options, demand, *resizing.layout);
  if (resizing.gpus_per_node)
    add_gpus(options, demand, *resizing.gpus_per_node,
             resizing.layout ? resizing.layout->nodes : demand.nodes);
  if (resizing.memory_bytes) add_memory(options, demand, resizing);
  if (resizing.time_s) options.added.push_back("--time=" + time_request(*resizing.time_s));

  std::vector<std::string> lines;
  for (const std::string& option : options.added) {
    if (lines.empty() || lines.back().size() + 1 + option.size() > most_columns)
      lines.emplace_back("#SBATCH");
    lines.back() += " " + option;
  }
  if (!options.replaced.empty())
    lines.push_back(formatted("# and remove any {}", fmt::join(options.replaced, ", ")));
  if (demand.scope == Demand::Scope::component && !lines.empty())
    lines.insert(lines.begin(), "# in component " + printable(demand.id.substr(demand.id.find('+') + 1), 10));
  return lines;
}

}  // namespace jobcard
