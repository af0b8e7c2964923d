// Aalto's `slurm` command.

#include <array>

#include "compat/stand_in.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "os/environment.hpp"
#include "scheduler/slurm_command.hpp"
#include "scheduler/values.hpp"

namespace jobcard {
namespace {

using Words = std::span<const std::string>;

/// A sub-command that is one call of a program. Its one argument, if it takes any, follows `flag`.
struct Translation {
  std::string_view names;
  std::vector<std::string> command;
  std::string_view flag{};
};

std::vector<Translation> translations() {
  const std::string jobcard = own_program();
  return {
      {"q,queue", {jobcard, "queue", "--no-fold"}, "--user"},
      {"qq,quick", {jobcard, "queue"}, "--user"},
      {"s,short,ss,shorter", {jobcard, "queue", "--all-users"}, "--partition"},
      {"f,full", {jobcard, "queue", "--no-fold", "--all-users"}, "--user"},
      {"j,job", {"scontrol", "show"}, "job"},
      {"p,partitions", {"sinfo", "--format=%10P %.11l %.15F %10f %15G %N"}},
      {"n,nodes", {"sinfo", "--Node", "--exact", "--format=%.5D %.10T %.4c %.7m %10f %N"}, "--nodes"},
      {"features", {"sinfo", "--format=%50N %18F %26f %30G"}},
      {"dead", {"sinfo", "--list-reasons", "--format=%20E %6t %N"}},
      {"v,version", {jobcard, "--version"}},
  };
}

int translate(const Call& call, Words words, bool watch) {
  const std::vector<Translation> all = translations();
  const auto found =
      std::ranges::find_if(all, [&](const Translation& one) { return list_contains(one.names, words[0]); });
  if (found == all.end() || (watch && found->command[1] != "queue"))
    return call.refuse((watch ? "watch " : "") + words[0]);
  std::vector<std::string> command = found->command;
  for (std::size_t at = 1; at < words.size(); ++at) {
    if (at > 1 || found->flag.empty() || words[at].starts_with('-')) return call.refuse(words[at]);
    if (found->flag == "--user") std::erase(command, "--all-users");
    command.insert(command.end(), {std::string(found->flag), words[at]});
  }
  if (command.back() == "show") command.emplace_back("job");
  if (watch) command.emplace_back("--watch");
  return become(command);
}

/// After the span come sacct's options, of which `jobcard history` has these.
int history(const Call& call, Words words) {
  std::vector<std::string> command{own_program(), "history"};
  for (const std::string& word : words) {
    const std::string_view flag =
        std::string_view(word).substr(0, word.starts_with("--") ? word.find('=') : 2);
    if (word.starts_with('-') && !list_contains("-u,--user,-a,--allusers,-s,--state,--name", flag))
      return call.refuse(word);
    command.push_back(word == "--allusers" ? "--all-users" : word);
  }
  return become(command);
}

int steps(const Call& call, Words words) {
  if (words.size() != 1 || !is_job_id(words[0])) return call.mistake("give 'steps' one job");
  constexpr const char* layout = "{:<12} {:>8} {:>7} {:>8} {:>7} {:>6}  {}\n";
  std::string rows;
  const auto take_line = [&](std::string_view line) {
    std::array<std::string, 7> cells;
    for (std::string& cell : cells) cell = printable(take_until(line, '|'));
    for (std::string& cell : std::span(cells).subspan(1, 4)) {
      const Reading bytes = parse_slurm_size(cell);
      cell = bytes > Reading(0) ? formatted("{:.0f}M", *as_figure(bytes) / mebibyte) : "-";
    }
    rows += formatted(layout, cells[0], cells[1], cells[2], cells[3], cells[4], cells[5], cells[6]);
  };
  const Failure failure =
      ask_slurm({"sstat", "--allsteps", "--noheader", "--parsable2", "--noconvert",
                 "--format=JobID,AveVMSize,AveRSS,MaxVMSize,MaxRSS,NTasks,Nodelist", "--jobs=" + words[0]},
                load_settings_aloud().slurm_patience_us, take_line);
  if (failure) return fail(*failure);
  if (rows.empty())
    return fail({"job " + words[0] + " has no running step that you may see", "",
                 "'slurm history' lists finished ones."});
  return print(formatted(layout, "JobID", "AvgVMem", "AvgRes", "MaxVMem", "MaxRes", "Tasks", "Nodelist") +
               rows);
}

int choose(const Call& call) {
  const bool watch = !call.words.empty() && list_contains("w,watch", call.words.front());
  const Words words = Words(call.words).subspan(watch ? 1 : 0);
  if (words.empty()) return call.mistake("give a sub-command, such as 'queue' or 'history'");
  if (!watch && list_contains("h,history", words[0])) return history(call, words.subspan(1));
  if (!watch && words[0] == "steps") return steps(call, words.subspan(1));
  return translate(call, words, watch);
}

}  // namespace

const StandIn slurm{"slurm", "", true,
                    "SUB-COMMAND\n\n"
                    "  [w|watch] q|queue [USER]        Your jobs; with watch, every 15 s\n"
                    "  [w|watch] qq|quick [USER]       The same, with alike jobs in one row\n"
                    "  [w|watch] s|short [PARTITION]   Everyone's, with alike jobs in one row; also ss\n"
                    "  [w|watch] f|full [USER]         Everyone's\n"
                    "  h|history [SPAN] [-u USER] [-a] [-s STATES] [--name NAME]\n"
                    "                                  Past jobs, of 1day unless SPAN is 3hours, 30days...\n"
                    "  j|job [JOB]                     All that Slurm knows of it\n"
                    "  steps JOB                       Memory of its running steps\n"
                    "  p|partitions, n|nodes [LIST], features, dead, v|version",
                    choose};

}  // namespace jobcard
