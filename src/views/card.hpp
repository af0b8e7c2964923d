#pragma once

#include <string>

#include "analysis/summary.hpp"
#include "views/terminal.hpp"

namespace jobcard {

/// The short card.
std::string card_text(const JobSummary& summary, TextStyle style);

/// The tables of `--threads`: processes, threads, hardware threads and the node.
std::string threads_text(const JobSummary& summary, TextStyle style);

/// The table of `--nodes`.
std::string nodes_text(const JobSummary& summary, TextStyle style);

}  // namespace jobcard
