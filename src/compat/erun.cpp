// EAR's wrapper for launchers other than srun.

#include "compat/ear_files.hpp"
#include "compat/stand_in.hpp"
#include "model/scan.hpp"
#include "os/subprocess.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

int run(const Call& call) {
  const std::string program = call.get("--program").value_or("");
  std::vector<std::string> command;
  for (std::string_view rest = program; !trim(rest).empty();) command.emplace_back(take_word(rest));
  if (command.empty()) return call.has("--clean") ? 0 : call.mistake("give --program=\"COMMAND\"");
  if (const std::string policy = call.get("--ear-policy").value_or("monitoring"); policy != "monitoring")
    return call.refuse("--ear-policy=" + policy);
  const std::string state = call.get("--ear").value_or("on");
  if (state != "on" && state != "off") return call.mistake("--ear is on or off");
  const auto verbosity = parse_number<unsigned>(call.get("--ear-verbose").value_or("0"));
  if (!verbosity) return call.mistake("--ear-verbose is 0 or 1");
  const Text prefix = call.get("--ear-user-db");
  if (prefix == "") return call.mistake("--ear-user-db needs a prefix for its files");
  if (state == "off") return become(command);

  const std::vector<char*> pointers = to_pointers(command);
  RunOptions options;
  options.command = pointers.data();
  options.quiet = *verbosity == 0;
  if (prefix) {
    options.take_summary = [&](const JobSummary& summary, const std::optional<Selection>& part) {
      if (const Failure failure = append_ear_files(*prefix, summary, part)) warn(failure->message());
    };
  }
  return run_command(options);
}

}  // namespace

const StandIn erun{"erun", "--program= --ear= --ear-verbose= --ear-user-db= --ear-policy= --force --clean",
                   false,
                   "--program=\"COMMAND ARGUMENT...\" [--ear=on|off] [--ear-verbose=0|1]\n"
                   "       [--ear-user-db=PREFIX] [--ear-policy=monitoring] [--force] [--clean]\n\n"
                   "As 'jobcard run', under mpirun or srun. The command is split at blanks, without a\n"
                   "shell. --ear-verbose=1 prints the card. It always records, as with --force, and\n"
                   "leaves nothing for --clean to remove.",
                   run};

}  // namespace jobcard
