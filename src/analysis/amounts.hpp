#pragma once
// Figures as people read them. An unknown one is "-".

#include <string>
#include <string_view>

#include "analysis/figure.hpp"

namespace jobcard {

std::string format_duration(Figure seconds);  ///< 12ms, 3.45s, 5m00s, 2h03m, 7d00h
std::string format_brief(Figure seconds);     ///< The same, and 35ns, 1.2us
std::string format_share(Figure share);       ///< 0.81
std::string format_bytes(Figure bytes);       ///< 512 B, 1.50 GiB
std::string format_count(Figure count);       ///< 950, 12k, 3.4M
std::string format_energy(double joules);     ///< 950 J, 1.47 kWh
std::string format_percent(Figure percent);   ///< 61%
std::string format_number(Figure number);     ///< At most two decimals.
std::string format_quantity(Figure count, std::string_view one, std::string_view many);

}  // namespace jobcard
