#pragma once
// The small files beside a Paraver trace, and the event types that they share with it.

#include <map>
#include <string>
#include <vector>

#include "charts/measures.hpp"

namespace jobcard {

/// A measure's value is in millionths of the unit in its label.
inline constexpr double paraver_scale = 1e6;

inline constexpr std::uint32_t mark_type = 1;
inline constexpr std::uint32_t step_type = 2;

/// `measure` is a position in `all_measures`.
std::uint32_t type_of_measure(std::size_t measure, bool is_peak);
/// What makes a measure's value one of Paraver's.
double scale_of(const Measure& measure);

/// A node, or one of several recordings that ran side by side on it.
struct ParaverTask {
  std::string name;
  std::vector<std::int64_t> gpus{};  ///< The indices of those that are its threads.
};

/// What a trace holds.
struct ParaverContents {
  std::string application;
  std::vector<ParaverTask> tasks;
  std::map<std::uint32_t, std::int64_t> highest_by_type;
  std::map<std::uint32_t, std::vector<std::string>> names_by_type;  ///< Of the values from 1.
};

std::string paraver_pcf(const ParaverContents& contents);
std::string paraver_row(const ParaverContents& contents);
/// A timeline for each measure of the GPUs, or for each of the others. Empty if there is none.
std::string paraver_cfg(const ParaverContents& contents, bool of_gpus);

}  // namespace jobcard
