#pragma once
// Reading the files of one job, as fresh as they can be had.

#include <functional>

#include "analysis/summary.hpp"

namespace jobcard {

struct JobFiles {
  std::vector<Recording> recordings;
  bool running = false;
};

/// Those that cannot be read are left out, unless that leaves none.
Result<std::vector<Recording>> read_files(const std::vector<std::string>& paths, Depth depth);

/// The same, after asking the collectors that can be reached from here to write what they have.
Result<JobFiles> read_fresh_files(const std::vector<std::string>& paths, Depth depth);

/// Waits, at most `patience_us`, until `nodes` nodes (0: all that have one) have a file in `folder` that is
/// `complete`. Gives each node's latest file whose name holds `tag` and that is `wanted`.
JobFiles await_files(const std::string& folder, const std::string& tag, std::int64_t nodes,
                     std::int64_t patience_us, const std::function<bool(const Snapshot&)>& wanted,
                     const std::function<bool(const Snapshot&)>& complete);

/// Pairs files with accounting's rows for one id, earliest first. Files of another cluster or of an
/// older job with the same id are left out, if accounting can tell.
std::vector<Evidence> sort_into_attempts(JobFiles files, std::vector<AccountedJob> rows);

/// Whether a recording that began then can be of this attempt.
bool began_during(Reading start_unix_us, const AccountingRow& attempt);

/// One attempt with its own files, for when the job's other attempts are not at hand.
Evidence evidence_of_attempt(JobFiles files, const AccountedJob& attempt);

}  // namespace jobcard
