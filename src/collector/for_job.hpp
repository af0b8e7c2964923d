#pragma once

#include <string>

#include "collector/plan.hpp"

namespace jobcard {

/// What a collector of a whole job writes on stdout: this word, a blank, and then either the number
/// of the order that it has carried out (0 for its start), or `warning_word` and a message.
inline constexpr std::string_view answer_word = "jobcard-says";
inline constexpr std::string_view warning_word = "warning";

void answer_launcher(std::string_view text);

/// Records this node's share of a whole job, and exits when told to, when the job ends, or when nobody
/// reads stdout any more. If `orders_on_stdin`, each line there is a number, a blank and an order.
/// If the Slurm plugin records into the same folder already, it only passes orders on.
[[noreturn]] void collect_for_job(const CollectorPlan& plan, bool orders_on_stdin);

}  // namespace jobcard
