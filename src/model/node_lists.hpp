#pragma once
// Slurm's short forms for things that each node has.

#include <string_view>

#include "model/units.hpp"

namespace jobcard {

/// "2(x3),1" is 2 on three nodes and 1 on a fourth. `node` counts from 0.
Reading count_on_node(std::string_view counts, std::int64_t node);
Reading count_on_all_nodes(std::string_view counts);

/// "gpu[01-04,9],login" has six. Nothing if it is not such a list.
Reading count_hosts(std::string_view list);

}  // namespace jobcard
