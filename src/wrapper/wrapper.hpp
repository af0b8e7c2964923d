#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "model/records.hpp"

namespace jobcard {

struct WrapperPlan {
  char* const* arguments = nullptr;  ///< The command, ended by a null pointer.
  RunRecord run{};                   ///< The interval and the request; the wrapper adds the rest.
  std::string store{};
  std::string output{};  ///< A folder, instead of one in `store`.
  std::string hardware_root{};
  /// The library to preload, which is empty if it is missing. Nothing if it is not wanted.
  std::optional<std::string> probe{};
  bool counters = true;

  struct OtherCollector {
    std::string job_id;
    std::function<void(pid_t command)> on_zombie = [](pid_t) {};
  };
  /// Set if the job has a collector already.
  std::optional<OtherCollector> other_collector{};

  [[nodiscard]] std::string_view program() const {
    const std::string_view path = arguments[0];
    return path.substr(path.rfind('/') + 1);
  }
};

struct WrapperOutcome {
  int wait_status = 0;
  std::string card;                    ///< The final recording, if this wrapper prints the card.
  std::optional<std::string> remains;  ///< Or the file that a lost collector left.
  bool saved = true;
  std::string folder{};
};

/// The file of a wrapper's own collector.
std::string path_of_run(const std::string& folder, const RunRecord& run);

/// Runs the command to its end, with a collector beside it. Leaves all signals blocked.
WrapperOutcome wrap(const WrapperPlan& plan);

}  // namespace jobcard
