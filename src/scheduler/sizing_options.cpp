#include "scheduler/sizing_options.hpp"

#include <vector>

#include "model/scan.hpp"
#include "scheduler/batch_script.hpp"
#include "scheduler/slurm_command.hpp"

namespace jobcard {

std::string sizing_options_in(std::string_view command_line) {
  // Accounting drops the quotes, so the words of a wrapped command look like options.
  command_line = command_line.substr(0, command_line.find(" --wrap"));
  skip_words(command_line, 1);
  std::vector<std::string> words;
  while (!trim(command_line).empty()) words.emplace_back(take_word(command_line));
  std::string found;
  for (const std::string& word : parse_submission(words).options) {
    if (word == ":") return "";  // Each component has its own.
    for (const SizingOption& option : sizing_options) {
      if (word.starts_with("--") && word.substr(2, word.find('=') - 2) == option.name)
        add_option(found, option.name);
    }
  }
  return found;
}

std::string ask_memory_option(const std::string& job_id, std::int64_t patience_us) {
  std::string option;
  const auto take_line = [&](std::string_view line) {
    line = trim(line);
    if (line.starts_with("MinCPUsNode=")) option = !line.contains(" MinMemoryCPU=") ? "mem" : "mem-per-cpu";
    if (line.starts_with("MemPerTres=")) option = "mem-per-gpu";
  };
  return ask_slurm({"scontrol", "show", "job=" + job_id}, patience_us, take_line) ? "" : option;
}

}  // namespace jobcard
