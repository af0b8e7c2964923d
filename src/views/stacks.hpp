#pragma once

#include "model/stack_listing.hpp"

namespace jobcard {

struct StacksView {
  std::string id;
  bool were_stored;
  bool inside_mpi;  ///< Ranks that spin in one call differ there by chance.
};

/// One tree for each program's main threads and one for its others. It branches where ranks part.
std::string stacks_text(const StackListing& listing, const StacksView& view);

}  // namespace jobcard
