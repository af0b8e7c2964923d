#include "compat/stand_in.hpp"

#include <getopt.h>
#include <sys/prctl.h>

#include <clocale>
#include <filesystem>

#include "model/scan.hpp"
#include "os/environment.hpp"
#include "os/subprocess.hpp"
#include "wrapper/command.hpp"

namespace jobcard {
namespace {

/// A stand-in's flags, as getopt_long takes them.
struct FlagTable {
  explicit FlagTable(std::string_view flags) {
    for (int code = 256; !trim(flags).empty(); ++code) {
      std::string_view flag = take_word(flags);
      const bool has_value = flag.ends_with('=');
      flag.remove_suffix(has_value ? 1 : 0);
      const int key = flag[1] == '-' ? code : flag[1];
      if (key != code) letters.append(1, flag[1]).append(has_value ? ":" : "");
      const std::string& name = names[key] = flag.substr(flag.find(',') + 1);
      if (name.starts_with("--"))
        options.push_back({name.c_str() + 2, has_value ? required_argument : no_argument, nullptr, key});
    }
    options.push_back({});
  }

  std::string letters = "-:";  ///< Words come in their order, and a missing value is told apart.
  std::map<int, std::string> names;
  std::vector<option> options;
};

/// Returns the status of a mistake, or 0.
int read_flags(std::span<char*> arguments, const StandIn& stand_in, Call& call) {
  const FlagTable table(stand_in.flags);
  const int count = static_cast<int>(arguments.size());
  for (;;) {
    const std::string_view word = optind < count ? arguments[static_cast<std::size_t>(optind)] : "";
    const int key =
        ::getopt_long(count, arguments.data(), table.letters.c_str(), table.options.data(), nullptr);
    if (key == -1) break;
    const std::string given = word.starts_with("--") ? std::string(word.substr(0, word.find('=')))
                                                     : std::string{'-', static_cast<char>(optopt)};
    if (key == ':') return call.mistake(given + " needs a value");
    if (key == '?') return call.refuse(optopt > 0 && word.starts_with("--") ? std::string(word) : given);
    if (key == 1) {
      call.words.emplace_back(optarg);
    } else {
      call.flags[table.names.at(key)] = optarg != nullptr ? optarg : "";
    }
  }
  call.words.insert(call.words.end(), arguments.begin() + optind, arguments.end());
  return stand_in.takes_words || call.words.empty() ? 0 : call.refuse(call.words.front());
}

int carry_out(std::span<char*> arguments, const StandIn& stand_in, Call call) {
  if (arguments.size() == 2 && list_contains("-h,--help,--zs:help", arguments[1])) {
    return print("Usage: " + call.tool + " " + std::string(stand_in.usage) +
                 "\n\nThis is jobcard " JOBCARD_VERSION " in the place of " + call.tool +
                 ". It refuses what is not listed here.\n");
  }
  if (stand_in.flags.empty()) {
    call.words.assign(arguments.begin() + 1, arguments.end());
  } else if (const int status = read_flags(arguments, stand_in, call); status != 0) {
    return status;
  }
  return stand_in.carry_out(call);
}

}  // namespace

Text Call::get(std::string_view flag) const {
  const auto found = flags.find(flag);
  return found != flags.end() ? Text(found->second) : std::nullopt;
}

int Call::mistake(const std::string& what, int status) const {
  return fail({tool, what, "See '" + tool + " --help'."}, status);
}

int Call::refuse(const std::string& word, int status) const {
  return mistake("this stand-in does not honour '" + word + "'", status);
}

int carry_out_stand_in(std::span<char*> arguments, std::initializer_list<const StandIn*> stand_ins) {
  static_cast<void>(std::setlocale(LC_CTYPE, ""));
  ::prctl(PR_SET_NAME, "jobcard");  // By this name collectors tell us from the job.
  try {
    const std::string tool = std::filesystem::path(arguments.empty() ? "" : arguments.front()).filename();
    for (const StandIn* stand_in : stand_ins) {
      if (list_contains(stand_in->names, tool)) return carry_out(arguments, *stand_in, {tool});
    }
    return fail({"there is no stand-in '" + tool + "'", "",
                 "Call one of those in " + installed_file("libexec/jobcard/compat") + "."},
                usage_status);
  } catch (const std::exception& error) {
    return fail({"stopped by an internal error", error.what()});
  }
}

int become(const std::vector<std::string>& command) {
  ::execvp(command.front().c_str(), to_pointers(command).data());
  return report_exec_error(command.front().c_str(), errno);
}

std::string omnistat_store() {
  const std::string store = variable("OMNISTAT_VICTORIA_DATADIR");
  return store.empty() ? variable("OMNIWATCH_PROMSERVER_DATADIR") : store;
}

}  // namespace jobcard
