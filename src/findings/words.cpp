#include "findings/words.hpp"

#include <algorithm>
#include <cctype>

#include "findings/launcher.hpp"
#include "model/cpu_set.hpp"
#include "model/printable.hpp"
#include "os/environment.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_listed = 3;

std::string join(std::vector<std::string> items, std::size_t more) {
  if (more > 0) items.push_back(std::to_string(more) + " more");
  std::string text;
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (at > 0) text += at + 1 == items.size() ? " and " : ", ";
    text += items[at];
  }
  return text;
}

}  // namespace

std::string list_names(std::span<const std::string> names) {
  std::vector<std::string> items;
  for (const std::string& name : names.first(std::min(names.size(), most_listed)))
    items.push_back(printable(name, 32));
  const std::size_t more = names.size() - items.size();
  return join(std::move(items), more);
}

std::string list_numbers(std::string_view noun, std::span<const std::int64_t> sorted) {
  std::vector<std::string> items;
  std::size_t at = 0;
  while (at < sorted.size() && items.size() < most_listed) {
    std::size_t last = at;
    while (last + 1 < sorted.size() && sorted[last + 1] - 1 == sorted[last]) ++last;
    if (last == at + 1) last = at;
    items.push_back(std::to_string(sorted[at]) + (last > at ? "-" + std::to_string(sorted[last]) : ""));
    at = last + 1;
  }
  return std::string(noun) + (sorted.size() == 1 ? " " : "s ") + join(std::move(items), sorted.size() - at);
}

std::vector<std::int64_t> ascending(std::vector<std::int64_t> numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  return numbers;
}

std::string list_cpus(std::string_view cpu_list) {
  const std::vector<int> members = CpuSet::parse(cpu_list).members();
  return list_numbers("CPU", std::vector<std::int64_t>(members.begin(), members.end()));
}

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string on_node(const JobSummary& job, std::string_view node) {
  return job.job.nodes > Reading(1) ? " on " + printable(node, 32) : "";
}

std::string target_of(const JobSummary& job) {
  if (job.files.empty() || is_slurm_job(job)) return printable(job.job.id);
  const std::string& path = job.files.front().path;
  const std::string folder = !path.contains('/') ? "." : path.substr(0, path.rfind('/'));
  return printable(folder.ends_with(job.job.id) ? job.job.id : shell_quoted(folder));
}

Cost share_of_job(const JobSummary& job, double share) {
  const double seconds = job.job.elapsed_s.value_or(0) * share;
  // With no request, the job held what it kept busy.
  const double cpus = as_figure(job.requested.cpus).value_or(std::max(job.cpu.mean_cpus.value_or(1), 1.0));
  const double gpus = as_figure(job.requested.gpus).value_or(static_cast<double>(job.hardware.gpus.size()));
  return {cpus * seconds, gpus * seconds};
}

}  // namespace jobcard
