#pragma once

#include <string>

#include "findings/diagnosis.hpp"
#include "views/terminal.hpp"

namespace jobcard {

/// The short card.
std::string card_text(const JobSummary& summary, const Diagnosis& diagnosis, TextStyle style);

/// Only its heading and its bars.
std::string card_top_text(const JobSummary& summary, TextStyle style);

struct Details {
  bool nodes = false;
  bool mpi = false;
  bool regions = false;
  bool threads = false;
  bool gpus = false;
  bool findings = false;

  bool operator==(const Details&) const = default;
};

/// What those flags add below the card.
std::string details_text(const JobSummary& summary, const Diagnosis& diagnosis, Details details,
                         TextStyle style);

std::string mpi_text(const JobSummary& summary, TextStyle style);
std::string regions_text(const JobSummary& summary, TextStyle style);

/// The tables of `--threads`: processes, threads, hardware threads and the node.
std::string threads_text(const JobSummary& summary, TextStyle style);

/// The table of `--nodes`.
std::string nodes_text(const JobSummary& summary, TextStyle style);

}  // namespace jobcard
