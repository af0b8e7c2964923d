#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "model/result.hpp"
#include "model/snapshot.hpp"
#include "recording/contents.hpp"

namespace jobcard {

/// The latest state of one node's recording.
struct Recording {
  Snapshot snapshot;
  bool damaged = false;  ///< Some of what was read had to be passed over.
  std::int64_t modified_unix_us = 0;
  std::string path{};
  std::optional<uid_t> owner{};
};

enum class Depth : std::uint8_t {
  card,         ///< Reads only the end of the file, so a week costs what a minute does.
  all_threads,  ///< Also the processes and threads that were retired from the summary.
};

/// A cut or damaged recording gives what is left of it. A newer format or a foreign file is refused.
Result<Recording> read_recording(const std::string& path, Depth depth);

/// What was known when the run began, for the price of one small read. Nothing if that is damaged.
std::optional<RunRecord> read_identity(const std::string& path);

/// Hands over the blocks of the series in their order, one in memory at a time. Damaged ones are left out.
Failure read_series(const std::string& path, const std::function<void(const Series&)>& take_block,
                    std::span<const Scope> scopes = {});

/// `read_recording` for a whole file in memory. `name` is for messages.
Result<Recording> parse_recording(std::string_view bytes, const std::string& name);

}  // namespace jobcard
