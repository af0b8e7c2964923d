#include "scheduler/node_jobs.hpp"

#include "model/node_lists.hpp"
#include "model/scan.hpp"
#include "scheduler/columns.hpp"
#include "scheduler/slurm_command.hpp"
#include "scheduler/values.hpp"

namespace jobcard {
namespace {

bool is_unknown_job(const Error& error) { return error.cause.ends_with("Invalid job id specified"); }

/// "01-04,9" has 02 and 9, but not 2.
bool in_ranges(std::string_view ranges, std::string_view digits) {
  const Reading number = parse_integer(digits);
  while (number && !ranges.empty()) {
    std::string_view range = take_until(ranges, ',');
    const std::string_view first = take_until(range, '-');
    if (number >= parse_integer(first) && number <= parse_integer(range.empty() ? first : range) &&
        digits.size() == std::max(first.size(), std::to_string(*number).size()))
      return true;
  }
  return false;
}

bool lists_host(std::string_view list, std::string_view node) {
  std::string_view rest = node;
  bool matches = true;
  while (!list.empty()) {
    const char letter = list.front();
    list.remove_prefix(1);
    if (letter == ',') {
      if (matches && rest.empty()) return true;
      rest = node;
      matches = true;
      continue;
    }
    const std::string_view part = rest.substr(0, letter == '[' ? rest.find_first_not_of("0123456789") : 1);
    const bool fits = letter == '[' ? in_ranges(take_until(list, ']'), part) : part.starts_with(letter);
    matches = matches && fits;
    rest.remove_prefix(part.size());
  }
  return matches && rest.empty();
}

/// Of "gpu:a100:2(IDX:0,3),nic:1(IDX:0)".
CpuSet gpu_indexes_in(std::string_view resources) {
  CpuSet indexes;
  while (!resources.empty()) {
    std::string_view resource = take_until(resources, ')');
    std::string_view name = take_until(resource, '(');
    name.remove_prefix(name.rfind(',') + 1);
    if (take_until(name, ':') == "gpu" && take_until(resource, ':') == "IDX")
      indexes.merge(CpuSet::parse(resource));
  }
  return indexes;
}

}  // namespace

Result<std::map<std::string, NodeJob>> ask_node_jobs(const std::vector<std::string>& keys,
                                                     std::int64_t patience_us) {
  std::string selection;
  for (const std::string& key : keys) selection.append(selection.empty() ? "--jobs=" : ",").append(key);
  // Only a Slurm that names cgroups by SLUID is sure to have that field.
  const bool by_sluid = selection.find('s', selection.find('=')) != std::string::npos;
  const std::string separator = make_separator();
  std::string format;
  for (const char* const field : {"JobID", by_sluid ? "Sluid" : "JobID", "JobArrayID", "UserName", "Account",
                                  "Cluster", "StartTime", "tres-alloc", "tres-per-node"})
    format.append(format.empty() ? "--Format=" : ",").append(field).append(":").append(separator);
  std::string output;
  const Failure failure =
      ask_slurm({"squeue", "--noheader", "--all", "--states=all", selection, format}, patience_us,
                [&](std::string_view line) { output.append(line).append("\n"); });
  if (failure && !is_unknown_job(*failure)) return *failure;

  std::string_view rest = output;
  const auto next = [&] {
    const std::string_view field = rest.substr(0, rest.find(separator));
    rest.remove_prefix(std::min(field.size() + separator.size(), rest.size()));
    return field == "(null)" ? std::string_view() : trim(field);
  };
  std::map<std::string, NodeJob> jobs;
  while (!trim(rest).empty()) {
    NodeJob job;
    const std::string number(next());
    const std::string sluid(next());
    job.row.id = next();
    job.row.user = next();
    job.account = next();
    job.row.cluster = next();
    job.row.start_unix_s = parse_slurm_time(next());
    find_column("AllocTRES").read(job.row, next());
    job.has_gpus_per_node = next().contains("gpu");
    jobs[number] = jobs[sluid] = job;
  }
  return jobs;
}

Result<CpuSet> ask_gpu_indexes(const AccountingRow& job, std::string_view node, std::int64_t patience_us) {
  CpuSet indexes;
  std::int64_t nodes = 0;
  const auto take_line = [&](std::string_view line) {
    std::string_view hosts = take_word(line);
    if (take_until(hosts, '=') != "Nodes") return;
    nodes += count_hosts(hosts).value_or(1);
    skip_words(line, 2);
    std::string_view resources = take_word(line);
    if (take_until(resources, '=') == "GRES" && (job.nodes == 1 || lists_host(hosts, node)))
      indexes = gpu_indexes_in(resources);
  };
  const Failure failure =
      ask_slurm({"scontrol", "--all", "--details", "show", "job", job.id}, patience_us, take_line);
  if (failure && !is_unknown_job(*failure)) return *failure;
  // A job's name or comment may hold such lines too. Then there are more nodes than the job has.
  return nodes == job.nodes ? indexes : CpuSet();
}

}  // namespace jobcard
