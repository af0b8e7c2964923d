#pragma once

#include "analysis/summary.hpp"
#include "views/terminal.hpp"

namespace jobcard {

/// The card's lines on energy, counters and the nodes' traffic, each a label and its text.
std::vector<std::pair<std::string, std::string>> meter_facts(const JobSummary& summary);

/// The card's table: a row for each GPU index, over all nodes.
std::string gpu_table(const JobSummary& summary, TextStyle style);

/// The tables of `--gpus`.
std::string gpus_text(const JobSummary& summary, TextStyle style);

}  // namespace jobcard
