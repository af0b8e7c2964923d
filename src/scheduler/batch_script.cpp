#include "scheduler/batch_script.hpp"

#include <algorithm>

#include "model/scan.hpp"
#include "os/environment.hpp"

namespace jobcard {
namespace {

constexpr std::string_view original_follows = "\nexit 127 # The script as it was submitted follows.\n";

// sbatch's options that take no value, or one only after '='. From its manuals for 20.11 to 26.05.
constexpr std::string_view short_flags = "hHIkOQsvVW";
constexpr std::string_view long_flags =
    "consolidate-segments,contiguous,exclusive,external,get-user-env,help,hold,ignore-pbs,immediate,nice,no-"
    "kill,"
    "no-requeue,oom-kill-step,overcommit,oversubscribe,parsable,propagate,quiet,reboot,requeue,resv-ports,"
    "spread-job,"
    "spread-segments,stepmgr,test-only,usage,use-min-nodes,verbose,version,wait";

bool takes_next_word(std::string_view option) {
  if (option.starts_with("--")) return !option.contains('=') && !list_contains(long_flags, option.substr(2));
  return option.find_first_not_of(short_flags, 1) == option.size() - 1;
}

}  // namespace

Submission parse_submission(const std::vector<std::string>& words) {
  Submission submission;
  auto word = words.begin();
  for (; word != words.end() && (word->starts_with('-') || *word == ":"); ++word) {
    if (*word == "--") continue;
    if (word->starts_with("--wrap=")) {
      submission.wrap = word->substr(word->find('=') + 1);
    } else if (*word == "--wrap" && word + 1 != words.end()) {
      submission.wrap = *++word;
    } else {
      submission.options.push_back(*word);
      if (*word != ":" && takes_next_word(*word) && word + 1 != words.end())
        submission.options.push_back(*++word);
    }
  }
  if (word != words.end()) submission.script = *word++;
  submission.arguments.assign(word, words.end());
  return submission;
}

std::vector<std::string> interpreter_of(std::string_view script) {
  std::string_view line = take_until(script, '\n');
  if (!line.starts_with("#!")) return {};
  line.remove_prefix(2);
  std::vector<std::string> words{std::string(take_word(line))};
  if (!trim(line).empty()) words.emplace_back(trim(line));
  return words.front().empty() ? std::vector<std::string>() : words;
}

Result<std::string> wrap_script(std::string_view script, std::string default_name, const std::string& jobcard,
                                const std::vector<std::string>& options) {
  const std::vector<std::string> interpreter = interpreter_of(script);
  if (script.starts_with("\xEF\xBB\xBF"))
    return Error{"the script starts with a byte-order mark", "", "Save it as UTF-8 without one."};
  if (interpreter.empty())
    return Error{"this does not look like a batch script", "its first line must start with #!",
                 "Begin it with #!/bin/bash."};
  if (script.contains("\r\n"))
    return Error{"the script has Windows line ends", "sbatch refuses those", "Convert it with dos2unix."};

  // sbatch reads options down to the first line that is neither blank nor a comment.
  std::ranges::replace_if(
      default_name, [](char letter) { return letter == '"' || letter == '\\' || letter == '\n'; }, '_');
  std::string wrapped = "#!/bin/sh\n#SBATCH --job-name=\"" + default_name + "\"\n";
  std::string_view rest = script;
  take_until(rest, '\n');
  while (!rest.empty()) {
    const std::string_view line = take_until(rest, '\n');
    if (!trim(line).empty() && !trim(line).starts_with('#')) break;
    wrapped.append(line).append("\n");
  }
  wrapped += "[ -x " + shell_quoted(jobcard) + " ] && exec " + shell_quoted(jobcard) + " batch";
  for (const std::string& option : options) wrapped += " " + shell_quoted(option);
  wrapped +=
      " -- \"$0\" \"$@\"\necho 'jobcard: not recording, since it is not installed on this node.' >&2\n";
  const auto first_line = std::count(wrapped.begin(), wrapped.end(), '\n') + 3;
  wrapped += "copy=$(mktemp) && tail -n +" + std::to_string(first_line) + R"( "$0" >"$copy" && exec)";
  for (const std::string& word : interpreter) wrapped += " " + shell_quoted(word);
  return wrapped.append(R"( "$copy" "$@")").append(original_follows).append(script);
}

std::string_view unwrap_script(std::string_view wrapped) {
  const std::size_t at = wrapped.find(original_follows);
  return at == std::string_view::npos ? std::string_view() : wrapped.substr(at + original_follows.size());
}

}  // namespace jobcard
