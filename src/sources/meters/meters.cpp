#include "sources/meters/meters.hpp"

namespace jobcard {

std::vector<FoundMeter> find_meters(const Roots& /*roots*/) { return {}; }

}  // namespace jobcard
