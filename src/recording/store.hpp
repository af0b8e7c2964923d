#pragma once
// Where recordings live: FOLDER/ID@NODE.jobcard, where FOLDER is STORE/ID unless the user names one.

#include <cstdint>
#include <string>
#include <string_view>

#include "model/result.hpp"

namespace jobcard {

/// The start in UTC to the microsecond, so that ids sort by age: 20240405-134200-123456.
std::string make_run_id(std::int64_t start_unix_us);

std::string recording_path(const std::string& folder, std::string_view run_id, std::string_view node);

/// The id in a recording's file name, for when the file is too damaged to tell. Empty if it has none.
std::string run_id_of(const std::string& path);

/// The recording that a user means by a file, a folder, a run's id or, if empty, the latest in `store`.
/// A folder with several runs gives the latest.
Result<std::string> find_recording(const std::string& wanted, const std::string& store);

}  // namespace jobcard
