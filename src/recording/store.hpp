#pragma once
// Where recordings live: FOLDER/ID@NODE.jobcard. Unless the user names the folder, it is STORE/ID for a
// run outside Slurm and STORE/JOB for everything recorded of a Slurm job.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/units.hpp"

namespace jobcard {

/// The start in UTC to the millisecond, so that ids sort by age, and a bit of our pid:
/// 20240405-134200-123456.
std::string make_run_id(std::int64_t start_unix_us);

/// Nothing if `name` is not a run's id.
Reading start_of_run_id(std::string_view name);

std::string recording_path(const std::string& folder, std::string_view run_id, std::string_view node);

/// Beside a recording lie the stacks that `--kill-on-hang` took, as ID.stacks.
inline constexpr std::string_view stacks_extension = ".stacks";
/// Those in a folder, latest first.
std::vector<std::string> list_stored_stacks(const std::string& folder);

/// Follows the id in the name of a file that holds one Slurm step, so that a step can be read alone.
inline std::string step_tag(const std::string& step) { return "step" + step; }

/// The id in a recording's file name, for when the file is too damaged to tell. Empty if it has none.
std::string run_id_of(const std::string& path);

/// Whether a file's name is one that `recording_path` gives.
bool is_recording_name(const std::string& name);

/// The recordings in a folder, latest first. None if there is no such folder.
Result<std::vector<std::string>> list_recordings(const std::string& folder);

/// The names of the runs and jobs in a store.
Result<std::vector<std::string>> list_store(const std::string& store);

/// `folder` if it holds recordings, or else the folder in it that was last added to.
Result<std::string> latest_folder(const std::string& folder);

}  // namespace jobcard
