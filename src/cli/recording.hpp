#pragma once
// What the commands that record have in common.

#include "allocation/control.hpp"
#include "cli/commands.hpp"
#include "cli/settings.hpp"

namespace jobcard {

/// The flags that every recording command shares, over the settings.
Result<StartOptions> resolve(const RecordOptions& options, const Settings& settings);

/// Says what a job's recording has to say, if anything.
void pass_on_warning(JobRecording& recording);

/// Says so if a recording that was already running is not in the folder of `--output`.
bool records_where_asked(const std::string& output, const std::string& folder);

bool spans_nodes(const JobEnvironment& job);

/// False for every rank but the first.
bool speaks_for_its_launch();

/// Empty, after a warning, if it cannot be preloaded.
std::string find_probe_aloud();

/// Draws a card and the command that shows more of it, on `stream`.
void print_card(int stream, const JobSummary& summary, Details details, const std::string& target);

/// The card of a job that has just ended with `wait_status`, from inside it. It waits for `nodes` to end.
void print_job_card(int stream, const JobEnvironment& job, const std::string& folder, int wait_status,
                    const Settings& settings, std::int64_t nodes = 0);

}  // namespace jobcard
