#pragma once
// The rows that one attempt of a job has in the database.

#include "site/database/columns.hpp"

namespace jobcard::database {

struct Figures {
  Use use;
  std::vector<JobSummary::Member> steps;
  std::vector<AcctRow> acct_rows;
  std::string problem;  ///< Why the recording is missing from them, in whole or in part.
};

Figures accounted_figures(const AccountedJob& job);

/// What the job's recording in `store` adds, as lines for `take_recorded`. None if it has no recording.
std::string describe_recording(const AccountedJob& job, const std::string& store);
std::string describe_problem(const Error& problem);

/// Gives accounting's `figures` the recorded ones. The job's owner may have written `lines`, so they name
/// no step that accounting lacks, and give no figure that its allocation rules out.
void take_recorded(Figures& figures, std::string_view lines, const AccountedJob& job);

}  // namespace jobcard::database
