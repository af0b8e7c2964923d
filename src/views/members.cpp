#include "views/members.hpp"

#include <algorithm>

#include "analysis/amounts.hpp"
#include "analysis/ending.hpp"
#include "model/printable.hpp"
#include "views/terminal.hpp"

namespace jobcard {
namespace {

using Member = JobSummary::Member;

/// The longest few, in their order.
std::string table_of(const std::string& title, std::vector<Member> members) {
  constexpr std::size_t most_rows = 8;
  const std::size_t all = members.size();
  if (all > most_rows) {
    std::vector<Figure> lengths;
    lengths.reserve(all);
    for (const Member& member : members) lengths.push_back(member.elapsed_s);
    std::nth_element(lengths.begin(), lengths.begin() + most_rows - 1, lengths.end(), std::greater<>());
    std::erase_if(members, [&](const Member& member) { return member.elapsed_s < lengths[most_rows - 1]; });
    members.resize(most_rows);
  }
  const bool named = std::ranges::any_of(members, [](const Member& member) { return !member.name.empty(); });
  TextTable table({"<" + title, "TIME", "CPUS", "BUSY", "MEMORY", "<"});
  for (const Member& member : members) {
    const std::string name = named && member.name != member.id ? " " + printable(member.name, 16) : "";
    table.add_row({printable(member.id, 20) + name, format_duration(member.elapsed_s),
                   format_number(as_figure(member.cpus)), format_percent(member.efficiency.cpu_percent),
                   format_bytes(as_figure(member.memory_peak_bytes)), printable(member.state, 13)});
  }
  if (all > most_rows)
    table.add_caption("and " + std::to_string(all - most_rows) + " shorter; --format json lists all");
  return table.text();
}

std::string spread_table(const JobSummary::Family& family) {
  TextTable table({"<PER TASK", "LEAST", "MEDIAN", "MOST", "<"});
  const auto add = [&](const char* name, const JobSummary::Range& range, std::string (*format)(Figure)) {
    table.add_row({name, format(range.minimum), format(range.median), format(range.maximum), ""});
  };
  add("Elapsed", family.elapsed_s, format_duration);
  add("CPU busy", family.cpu_percent, format_percent);
  add("Memory", family.memory_percent, format_percent);
  add("Time", family.time_percent, format_percent);
  return table.text();
}

}  // namespace

std::string members_text(const JobSummary& summary) {
  std::vector<Member> steps = summary.steps;
  std::erase_if(steps, [](const Member& step) { return step.id == "extern"; });
  const auto numbered =
      std::count_if(steps.begin(), steps.end(), [](const Member& step) { return step.id != "batch"; });
  std::string text;
  if (numbered > 1) text += "\n" + table_of("STEP", steps);
  if (!summary.marks.empty()) text += "\n" + table_of("MARK", summary.marks);
  if (summary.attempts.empty()) return text;
  Figure core_hours;
  for (const Member& attempt : summary.attempts)
    add_known(core_hours, ratio(product(attempt.elapsed_s, as_figure(attempt.cpus)), 3600));
  return text + "\n" + table_of("ATTEMPT", summary.attempts) + "  Together they took " +
         format_quantity(core_hours, "core-hour", "core-hours") + "; --attempt N shows one.\n";
}

std::string family_text(const JobSummary& summary) {
  const JobSummary::Family& family = *summary.family;
  const std::string busy = summary.efficiency.cpu_percent
                               ? "  CPU busy   " + format_percent(summary.efficiency.cpu_percent) +
                                     " of all the CPU time allocated\n"
                               : "";
  if (!family.is_array) return table_of("COMPONENT", family.members) + "\n" + busy;

  std::string counts;
  for (const auto& [state, tasks] : family.tasks_by_state)
    counts += (counts.empty() ? "" : ", ") + std::to_string(tasks) + " " + printable(state);
  std::string text = wrapped("  Tasks      ", counts) + "\n";
  if (family.elapsed_s.median) text += spread_table(family) + "\n";

  std::vector<Member> odd;
  for (const Member& member : family.members) {
    std::string why;
    for (const auto& [id, how] : family.outliers)
      why += id == member.id ? (why.empty() ? "" : ", ") + how : "";
    const bool failed = member.elapsed_s && member.state != "COMPLETED" && !is_unfinished(member.state);
    if (why.empty() && (!failed || odd.size() >= 4)) continue;
    odd.push_back(member);
    odd.back().name = why;
  }
  return text + (odd.empty() ? "" : table_of("STANDS OUT", odd) + "\n") + busy;
}

}  // namespace jobcard
