#include "scheduler/columns.hpp"

#include <array>

#include "model/scan.hpp"
#include "scheduler/sizing_options.hpp"
#include "scheduler/values.hpp"

namespace jobcard {
namespace {

using Row = AccountingRow;
using enum Column::Shape;

bool skip(Row& /*row*/, std::string_view /*value*/) { return true; }

template <std::string Row::* member>
bool keep(Row& row, std::string_view value) {
  row.*member = value;
  return true;
}

template <std::string Row::* member>
bool identifier(Row& row, std::string_view value) {
  row.*member = value;
  if (row.id.empty()) row.id = value;
  return is_job_id(value);
}

template <Reading Row::* member, Reading (*parse)(std::string_view)>
bool number(Row& row, std::string_view value) {
  const Reading parsed = parse(value);
  if (parsed) row.*member = parsed;
  return parsed || stands_for_nothing(value);
}

Reading bytes(std::string_view value) { return parse_slurm_size(value); }

/// Slurm shortens large counts as it does sizes.
Reading count(std::string_view value) {
  const Reading parsed = parse_slurm_size(value);
  return parsed < Reading(INT32_MAX) ? parsed : std::nullopt;
}

template <std::int64_t unit_us>
Reading raw_duration(std::string_view value) {
  const Reading parsed = count(value);
  return parsed ? Reading(*parsed * unit_us) : std::nullopt;
}

bool energy(Row& row, std::string_view value) {
  // 0 is what Slurm writes without a meter, and 2^64 - 2 for a failed reading.
  if (const Reading joules = parse_integer(value); joules > Reading(0)) row.energy_joules = joules;
  return value.find_first_not_of("0123456789") == std::string_view::npos;
}

bool start(Row& row, std::string_view value) {
  row.never_started = value == "None" || value == "Unknown";
  return number<&Row::start_unix_s, parse_slurm_time>(row, value);
}

bool state(Row& row, std::string_view value) {
  row.state = upper_case(take_word(value));
  return row.state.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_+") == std::string::npos;
}

bool exit_code(Row& row, std::string_view value) {
  if (value.empty()) return true;
  row.exit_code = parse_integer(take_until(value, ':'));
  const Reading signal = parse_integer(value);
  constexpr int last_signal = 64;  // 125 marks an out-of-memory kill.
  if (signal > Reading(0) && signal <= Reading(last_signal)) row.signal = signal;
  return row.exit_code && signal;
}

bool requested_memory(Row& row, std::string_view value) {
  row.requested_memory = value;
  if (value.ends_with('c') || value.ends_with('n') || value.ends_with('?')) value.remove_suffix(1);
  return value.empty() || parse_slurm_size(value);
}

bool submit_line(Row& row, std::string_view value) {
  if (!value.empty())
    row.runs_our_collector = value.contains(" " + std::string(collect_command) + " --plan=") ||
                             value.contains("/jobcard-stacks job ");
  if (row.step().empty()) row.options = sizing_options_in(value);
  return true;
}

/// Calls `take(key, value)` for "cpu=4,mem=8G". A second `cpu` shows that two lists have run
/// together, which happens when commas also separate the columns.
template <class Take>
bool for_each_resource(std::string_view list, const Take& take) {
  bool well_formed = !list.starts_with(',') && !list.ends_with(',');
  int cpu_keys = 0;
  while (!list.empty()) {
    std::string_view item = take_until(list, ',');
    const std::string_view key = take_until(item, '=');
    well_formed = well_formed && !item.empty() && item.find_first_of("=|") == std::string_view::npos;
    cpu_keys += key == "cpu" ? 1 : 0;
    take(key, item);
  }
  return well_formed && cpu_keys <= 1;
}

bool any_resources(Row& /*row*/, std::string_view value) {
  return for_each_resource(value, [](std::string_view, std::string_view) {});
}

bool request(Row& row, std::string_view value) {
  return for_each_resource(value, [&](std::string_view key, std::string_view amount) {
    if (key == "cpu" && !row.asked_cpus) row.asked_cpus = count(amount);
  });
}

bool flags(Row& /*row*/, std::string_view value) {
  return value.find_first_of("0123456789= ") == std::string_view::npos;
}

bool allocation(Row& row, std::string_view value) {
  Reading typed_gpus;
  const bool well_formed = for_each_resource(value, [&](std::string_view key, std::string_view amount) {
    if (key == "mem") row.memory_bytes = parse_slurm_size(amount, mebibyte);
    if (key == "cpu" && !row.cpus) row.cpus = count(amount);
    if (key == "node" && !row.nodes) row.nodes = count(amount);
    if (key == "gres/gpu") row.gpus = count(amount);
    if (!key.starts_with("gres/gpu:")) return;
    row.gpu_type = typed_gpus ? "" : key.substr(key.find(':') + 1);
    typed_gpus = typed_gpus.value_or(0) + count(amount).value_or(0);
  });
  // GPUs may be listed by type, without, or both ways.
  if (!row.gpus) row.gpus = typed_gpus;
  if (!row.gpus && !value.empty()) row.gpus = 0;
  return well_formed;
}

template <Row::Usage Row::* member>
bool usage(Row& row, std::string_view value) {
  Row::Usage& used = row.*member;
  return for_each_resource(value, [&](std::string_view key, std::string_view amount) {
    if (key == "cpu") used.cpu_us = parse_slurm_duration(amount);
    if (key == "mem") used.memory_bytes = parse_slurm_size(amount);
    if (key == "gres/gpuutil") used.gpu_percent = count(amount);
    if (key == "gres/gpumem") used.gpu_memory_bytes = parse_slurm_size(amount);
  });
}

bool node_list(Row& row, std::string_view value) {
  if (!stands_for_nothing(value)) row.node_list = value;
  return !value.contains('=') &&
         std::count(value.begin(), value.end(), '[') == std::count(value.begin(), value.end(), ']');
}

constexpr auto columns = std::to_array<Column>({
    {"JobID", list, identifier<&Row::id>},
    {"JobIDRaw", word, identifier<&Row::raw_id>},
    {"JobName", text, keep<&Row::name>},
    {"User", word, keep<&Row::user>},
    {"Account", word, keep<&Row::account>},
    {"Cluster", word, keep<&Row::cluster>},
    {"Partition", word, keep<&Row::partition>},
    {"State", word, state},
    {"Reason", word, keep<&Row::reason>},
    {"ExitCode", word, exit_code},
    {"Submit", word, number<&Row::submit_unix_s, parse_slurm_time>},
    {"Start", word, start},
    {"End", word, number<&Row::end_unix_s, parse_slurm_time>},
    {"Elapsed", word, number<&Row::elapsed_us, parse_slurm_duration>},
    {"ElapsedRaw", word, number<&Row::elapsed_us, raw_duration<second_us>>},
    {"Timelimit", word, number<&Row::limit_us, parse_slurm_duration>},
    {"TimelimitRaw", word, number<&Row::limit_us, raw_duration<60 * second_us>>},
    {"NNodes", word, number<&Row::nodes, count>},
    {"AllocNodes", word, number<&Row::nodes, count>},
    {"AllocCPUS", word, number<&Row::cpus, count>},
    {"NCPUS", word, number<&Row::cpus, count>},
    {"ReqCPUS", word, number<&Row::asked_cpus, count>},
    {"NTasks", word, number<&Row::tasks, count>},
    {"ReqMem", word, requested_memory},
    {"AllocTRES", list, allocation},
    {"ReqTRES", list, request},
    {"TotalCPU", word, number<&Row::total_cpu_us, parse_slurm_duration>},
    {"UserCPU", word, number<&Row::user_cpu_us, parse_slurm_duration>},
    {"SystemCPU", word, number<&Row::system_cpu_us, parse_slurm_duration>},
    {"MaxRSS", word, number<&Row::max_rss_bytes, bytes>},
    {"ConsumedEnergyRaw", word, energy},
    {"TRESUsageInTot", list, usage<&Row::all_tasks>},
    {"TRESUsageInAve", list, usage<&Row::per_task>},
    {"Flags", list, flags},
    {"NodeList", list, node_list},
    {"Comment", text, keep<&Row::comment>},
    {"AdminComment", text, keep<&Row::admin_comment>},
    {"SubmitLine", text, submit_line},
    {"SystemComment", text, skip},
    {"Constraints", text, skip},
    {"Container", text, skip},
    {"Extra", text, skip},
    {"WorkDir", text, skip},
    {"StdErr", text, skip},
    {"StdIn", text, skip},
    {"StdOut", text, skip},
    {"WCKey", text, skip},
});

}  // namespace

const Column& find_column(std::string_view heading) {
  static constexpr Column unused{"", word, skip};
  for (const Column& column : columns) {
    if (upper_case(column.name) == upper_case(heading)) return column;
  }
  static constexpr Column unused_resources{"TRESUsage", list, any_resources};
  return upper_case(heading).starts_with("TRESUSAGE") ? unused_resources : unused;
}

}  // namespace jobcard
