#pragma once
// What a card says, in printable words, for a terminal or a page to lay out.

#include <string>
#include <vector>

#include "analysis/summary.hpp"

namespace jobcard {

struct CardHeading {
  std::string job;      ///< Job 461334
  std::string name;     ///< May be empty.
  std::string outcome;  ///< COMPLETED in 5m00s
  std::string when;     ///< And where. May be empty.
};

enum class OverTime : std::uint8_t { none, cpus, gpus, memory, mpi };

struct CardLine {
  std::string label;
  std::string text;
  Figure percent{};  ///< For a bar and a figure before the text.
  OverTime over_time = OverTime::none;
  double full = 100;  ///< The top of its sparkline.
};

CardHeading card_heading(const JobSummary& summary);
std::vector<CardLine> card_lines(const JobSummary& summary);
std::vector<std::string> card_notes(const JobSummary& summary);
/// Where the figures are from, or what they cost.
std::string card_footer(const JobSummary& summary);

}  // namespace jobcard
