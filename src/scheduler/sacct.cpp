#include "scheduler/sacct.hpp"

#include <algorithm>

#include "scheduler/slurm_command.hpp"

namespace jobcard {

Failure ask_accounting(const std::vector<std::string>& selection, std::int64_t patience_us,
                       const DumpReader::TakeJob& take_job, const DumpReader::TakeProblem& take_problem) {
  // A typed column comes last, so that a newline in free text always leaves a row unfinished.
  std::vector<std::string> fields{"JobID",
                                  "JobIDRaw",
                                  "JobName",
                                  "User",
                                  "Account",
                                  "Cluster",
                                  "Partition",
                                  "State",
                                  "Reason",
                                  "ExitCode",
                                  "Submit",
                                  "Start",
                                  "End",
                                  "Timelimit",
                                  "NNodes",
                                  "AllocCPUS",
                                  "ReqCPUS",
                                  "NTasks",
                                  "ReqMem",
                                  "AllocTRES",
                                  "TotalCPU",
                                  "UserCPU",
                                  "SystemCPU",
                                  "MaxRSS",
                                  "TRESUsageInTot",
                                  "ConsumedEnergyRaw",
                                  "NodeList",
                                  "Comment",
                                  "AdminComment",
                                  "SubmitLine",
                                  "Elapsed"};
  for (;;) {
    std::string format = "--format=";
    for (const std::string& field : fields) format += field + (&field == &fields.back() ? "" : ",");
    std::vector<std::string> arguments{
        "sacct", "--parsable2", "--noconvert", "--duplicates", "--delimiter=" + make_separator(), format};
    arguments.insert(arguments.end(), selection.begin(), selection.end());
    DumpReader reader(take_job, take_problem);
    Failure failure =
        ask_slurm(std::move(arguments), patience_us, [&](std::string_view line) { reader.add_line(line); });
    if (!failure) return reader.finish();

    // Fields come and go between releases: SubmitLine came with 21.08.
    const auto refused = std::find_if(fields.begin() + 1, fields.end(), [&](const std::string& field) {
      return failure->cause.contains("Invalid field requested: \"" + field + "\"");
    });
    if (refused == fields.end()) return failure;
    fields.erase(refused);
  }
}

Failure add_live_usage(AccountedJob& job, std::int64_t patience_us) {
  DumpReader reader(
      [&](AccountedJob listed) {
        const std::string step(listed.job.step());
        auto known =
            std::ranges::find_if(job.steps, [&](const AccountingRow& row) { return row.step() == step; });
        if (known == job.steps.end()) {  // Accounting lags by some seconds.
          listed.job.id = job.job.id + "." + step;
          listed.job.state = "RUNNING";
          known = job.steps.insert(known, listed.job);
        }
        known->all_tasks = listed.job.all_tasks;
        known->max_rss_bytes = listed.job.max_rss_bytes;
        job.live = true;
      },
      [](const Error&) {});
  const std::string& id = job.job.raw_id.empty() ? job.job.id : job.job.raw_id;
  const Failure failure = ask_slurm({"sstat", "--allsteps", "--parsable2", "--noconvert",
                                     "--format=JobID,NTasks,MaxRSS,TRESUsageInTot", "--jobs=" + id},
                                    patience_us, [&](std::string_view line) { reader.add_line(line); });
  return failure ? failure : reader.finish();
}

}  // namespace jobcard
