#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "collector/orders.hpp"
#include "os/environment.hpp"
#include "scheduler/job_environment.hpp"
#include "wrapper/probe_variables.hpp"

namespace jobcard {

int env_command() {
  const auto job = read_job_environment();
  if (!job)
    return fail({"this is not a Slurm job", "",
                 "Use 'jobcard env' after 'jobcard start', and 'jobcard run' elsewhere."});
  const auto probe = find_probe();
  if (!probe) return fail(probe.error());
  std::string text;
  for (const auto& [name, value] : with_probe(*probe, inbox_of_job(job->id()), false))
    text += "export " + name + "=" + shell_quoted(value) + ";\n";
  return print(text);
}

}  // namespace jobcard
