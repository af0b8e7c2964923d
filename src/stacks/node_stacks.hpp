#pragma once

#include "collector/questions.hpp"
#include "model/stack_listing.hpp"

namespace jobcard {

/// The stacks of the ranks among `residents`, or of them all if there is no rank, with alike ones merged.
/// After `deadline_us` no thread is attached to any more.
std::vector<Stack> read_stacks(const std::vector<Resident>& residents, std::int64_t deadline_us);

}  // namespace jobcard
