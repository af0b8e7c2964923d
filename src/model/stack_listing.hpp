#pragma once
// The stacks of a job's threads, and the lines of text in which they travel from a node and are stored.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/units.hpp"

namespace jobcard {

/// Threads of one program on one node that are in the same place.
struct Stack {
  std::string program;
  bool of_main_threads = false;
  std::vector<std::string> frames{};  ///< Outermost first.
  std::size_t frames_inside_mpi = 0;  ///< How many of the last lie below an MPI call.
  std::string refusal{};              ///< Why the frames are only what shows from outside.
  std::int64_t threads = 0;
  std::vector<int> ranks{};  ///< Ascending. Empty for processes that are no ranks.
};

struct StackListing {
  std::map<std::string, std::vector<Stack>> by_node;  ///< Nodes that have answered, even with nothing.
  Reading nodes_asked;
  Reading taken_unix_us;

  /// Lines of several nodes may be mixed. One that is not ours is passed over.
  void read_line(std::string_view line);
  [[nodiscard]] std::string lines() const;
};

}  // namespace jobcard
