#include <sys/prctl.h>
#include <unistd.h>

#include <vector>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "collector/protocol.hpp"
#include "model/scan.hpp"
#include "site/plugin/roles.hpp"

int main(int count, char** arguments) try {
  using namespace jobcard;
  const std::vector<std::string> words(arguments, arguments + count);
  const bool keeps = count == 3 && words[1] == "keep";
  const bool attends = count == 6 && words[1] == "attend";
  if ((!keeps && !attends) || ::geteuid() == 0)
    return fail({"only Slurm's plugin runs this program, and never as root"}, usage_status);
  // Under these names, neither we nor our children count as the job's.
  ::prctl(PR_SET_NAME, keeps ? collector_name : control_name);
  std::string_view rest = words[2];
  const StepPlace place{std::string(take_word(rest)), take_integer(rest), take_integer(rest),
                        std::string(take_word(rest))};
  if (keeps) keep_node(place);
  attend_step(place, {words[3], words[4], words[5]});
  return 0;
} catch (const std::exception&) {
  return 1;
}
