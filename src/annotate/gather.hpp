#pragma once
// The one place where we communicate.

#include <optional>

#include "annotate/tally.hpp"

namespace jobcard {

/// This process's place in MPI_COMM_WORLD.
struct Place {
  int rank = 0;
  int size = 1;
};

/// Empty unless an MPI that we know is initialised and not yet finalised.
std::optional<Place> place_in_mpi();

/// Merges the ranks' tallies on a communicator of our own. True if this rank is left holding the result:
/// rank 0, or any whose wait ran out. After such a wait, ranks keep their tallies to themselves.
/// Only tallies with the same `tag` meet.
bool gather(Tally& tally, Place place, int tag);

/// Why a gather may have missed some ranks, and what to do.
std::string explain_missing_ranks();

/// As the process starts. The longer it has run, the longer ranks wait for each other.
void start_gather_clock();

}  // namespace jobcard
