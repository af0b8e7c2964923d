#pragma once

#include <cstdint>
#include <string>

namespace jobcard {

/// strftime's `pattern`, in local time or UTC.
std::string format_time(std::int64_t unix_us, const char* pattern, bool utc = false);

}  // namespace jobcard
