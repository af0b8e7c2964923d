#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "cli/output.hpp"
#include "cli/recording.hpp"
#include "model/scan.hpp"
#include "os/environment.hpp"
#include "os/subprocess.hpp"
#include "scheduler/batch_script.hpp"

namespace jobcard {
namespace {

namespace fs = std::filesystem;

Result<std::string> read_script(const Submission& submission) {
  if (submission.wrap && submission.script) return Error{"give either a script or --wrap"};
  if (submission.wrap) return "#!/bin/sh\n" + *submission.wrap + "\n";
  const std::string path = submission.script.value_or("/dev/stdin");
  if (!submission.script && ::isatty(STDIN_FILENO) == 1)
    return Error{"there is no script to submit", "", "Try 'jobcard submit job.sh'."};
  const std::ifstream file(path, std::ios::binary);
  if (!file) return Error{"cannot read " + path, describe_errno(errno)};
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

/// With our streams, and whatever status it has. Ctrl-C is left to it, so that we can tidy up.
int run_sbatch(const std::vector<std::string>& arguments) {
  const pid_t child = ::fork();
  if (child == 0) {
    ::execvp("sbatch", to_pointers(arguments).data());
    ::_exit(fail({"cannot run sbatch", errno == ENOENT ? "it is not on PATH" : describe_errno(errno),
                  "Run this on a machine with Slurm."}));
  }
  if (child < 0) return fail({"cannot run sbatch", describe_errno(errno)});
  static_cast<void>(std::signal(SIGINT, SIG_IGN));
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

int submit_command(const std::vector<std::string>& words) {
  const Settings settings = load_settings_aloud();
  const Submission submission = parse_submission(words);
  const auto only_asks = [](const std::string& option) {
    return list_contains("-V,--version,--usage,-h,--help", option);
  };
  if (std::ranges::any_of(submission.options, only_asks)) {
    std::vector<std::string> arguments{"sbatch"};
    arguments.insert(arguments.end(), words.begin(), words.end());
    return run_sbatch(arguments);
  }
  const std::string name =
      fs::path(submission.wrap ? "wrap" : submission.script.value_or("sbatch")).filename();
  const auto script = read_script(submission);
  if (!script) return fail(script.error());
  // Settings go into the script, since the job may not get our variables.
  std::error_code error;
  const auto wrapped = wrap_script(*script, name, own_program(),
                                   {"--store=" + fs::absolute(settings.dir, error).string(),
                                    "--interval=" + std::to_string(to_seconds(settings.interval_us))});
  if (!wrapped) return fail(wrapped.error());

  // Scripts find their folder from the path that Slurm shows as Command, so the copy lies beside the
  // original where that is possible.
  const std::string hidden_name = "." + name + ".jobcard-XXXXXX";
  std::string copy = fs::absolute(submission.script.value_or("."), error).replace_filename(hidden_name);
  Descriptor file(submission.script ? ::mkostemp(copy.data(), O_CLOEXEC) : -1);
  if (!file) {
    copy = fs::temp_directory_path(error) / hidden_name;
    file = Descriptor(::mkostemp(copy.data(), O_CLOEXEC));
  }
  if (!file) return fail({"cannot make " + copy, describe_errno(errno), "Set TMPDIR to a folder of yours."});
  std::vector<std::string> arguments{"sbatch"};
  arguments.insert(arguments.end(), submission.options.begin(), submission.options.end());
  arguments.push_back(copy);
  arguments.insert(arguments.end(), submission.arguments.begin(), submission.arguments.end());
  const int status = write_all(file.get(), *wrapped) ? run_sbatch(arguments)
                                                     : fail({"cannot write " + copy, describe_errno(errno)});
  fs::remove(copy, error);
  return status;
}

}  // namespace jobcard
