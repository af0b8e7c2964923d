#pragma once
// Phrases that rules share. Lists stay short, however many they stand for.

#include <span>
#include <string>
#include <vector>

#include "analysis/amounts.hpp"
#include "analysis/summary.hpp"
#include "findings/finding.hpp"

namespace jobcard {

/// "a", "a and b", "a, b, c and 5 more". Names are made printable.
std::string list_names(std::span<const std::string> names);

/// "rank 3", "ranks 4 and 5", "ranks 0-3, 8, 10-20 and 120 more". `noun` takes an s in the plural.
std::string list_numbers(std::string_view noun, std::span<const std::int64_t> sorted);

/// Sorted, and each once.
std::vector<std::int64_t> ascending(std::vector<std::int64_t> numbers);

/// "CPU 3", "CPUs 0-3 and 8", from the kernel's list syntax.
std::string list_cpus(std::string_view cpu_list);

std::string capitalised(std::string text);

/// " on node3", or nothing if the job has only one node.
std::string on_node(const JobSummary& job, std::string_view node);

/// That share, from 0 to 1, of the CPUs and GPUs that the job held for its whole time.
Cost share_of_job(const JobSummary& job, double share);

/// A run that was recorded with --output is known only by its folder.
std::string target_of(const JobSummary& job);

}  // namespace jobcard
