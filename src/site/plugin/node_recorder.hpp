#pragma once

#include "allocation/plan.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

namespace order {
/// STEP PLAN, from an attendant, which stays connected while its step runs. Its last order is `end_step`,
/// or `stop` with the job's status. Each answer is the folder, a NUL and a warning.
inline constexpr std::string_view begin_step = "begin-step";
inline constexpr std::string_view end_step = "end-step";
/// The keeper, unless it records already, frees its socket and ends.
inline constexpr std::string_view leave = "leave";
}  // namespace order

/// In the extern step, SIGTERM is the job's end. Slurm then sleeps for a second if it finds us still there,
/// so while we have nothing to save it may kill us on the spot.
void die_of_sigterm(bool at_once);

struct RecorderSockets {
  Descriptor plugin;  ///< Listens on `socket_of_plugin`.
  Descriptor job;     ///< Listens on `socket_of_job`.
  int owner;          ///< Its end is the job's.
  /// Someone who was accepted already, and waits for the answer to `first_line`.
  Descriptor first_caller{};
  std::string first_line{};
};

/// Records this node's share of a job until the job ends, whatever the script starts or stops.
[[noreturn]] void record_node(const AllocationPlan& plan, Reading node_index, Seat seat,
                              RecorderSockets sockets);

}  // namespace jobcard
