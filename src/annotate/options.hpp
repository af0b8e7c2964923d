#pragma once
// Every report and every option, declared once.

#include <array>
#include <cstdint>
#include <string_view>

namespace jobcard {

/// Bits, so that an option can name several.
enum Recipe : std::uint8_t { runtime_report = 1, mpi_report = 2, loop_report = 4 };

struct RecipeInfo {
  Recipe recipe;
  std::string_view name;
  std::string_view default_output;
  std::string_view default_append;
  std::string_view summary;
};

inline constexpr std::array recipes{
    RecipeInfo{runtime_report, "runtime-report", "stderr", "true", "Time in each region"},
    RecipeInfo{mpi_report, "mpi-report", "stdout", "false", "Calls of each MPI function, and the time in it"},
    RecipeInfo{loop_report, "loop-report", "stdout", "false",
               "The pace of marked loops, overall and as they went"}};

struct Option {
  enum class Type : std::uint8_t { flag, count, seconds, level, filter, text };

  std::string_view name;
  Type type;
  unsigned recipes;
  std::string_view default_value;
  std::string_view summary;
};

namespace option {

using Type = Option::Type;
inline constexpr unsigned any_report = runtime_report | mpi_report | loop_report;
inline constexpr unsigned with_mpi = runtime_report | mpi_report;

// clang-format off
inline constexpr Option
    output{"output", Type::text, any_report, "", "stdout, stderr or a file"},
    append{"output.append", Type::flag, any_report, "", "Add to the file instead of replacing it"},
    across_ranks{"aggregate_across_ranks", Type::flag, any_report, "", "One report for all ranks; the default under MPI"},
    print_metadata{"print.metadata", Type::flag, any_report, "false", "Print the run's metadata first"},
    column_width{"max_column_width", Type::count, any_report, "48", "The most columns for names; 0 for no limit"},
    inclusive{"calc.inclusive", Type::flag, runtime_report, "false", "Across ranks, include the time in children"},
    region_count{"region.count", Type::flag, runtime_report, "false", "Add the number of calls"},
    as_visited{"order_as_visited", Type::flag, runtime_report, "true", "Siblings in the order of their first visit"},
    by_time{"order_by_time", Type::flag, runtime_report, "false", "Siblings by the greatest exclusive time in them"},
    include_regions{"include_regions", Type::filter, with_mpi, "", "Only these regions"},
    exclude_regions{"exclude_regions", Type::filter, with_mpi, "", "All but these regions"},
    include_branches{"include_branches", Type::filter, with_mpi, "", "Only these regions and all inside them"},
    level{"level", Type::level, with_mpi, "0", "Only regions of this level or above: 0 to 7, or phase"},
    profile_mpi{"profile.mpi", Type::flag, runtime_report, "false", "Show MPI calls as regions"},
    mpi_include{"mpi.include", Type::filter, with_mpi, "", "Only these MPI functions"},
    mpi_exclude{"mpi.exclude", Type::filter, with_mpi, "", "All but these MPI functions"},
    summary{"summary", Type::flag, loop_report, "true", "Print a row for each loop"},
    timeseries{"timeseries", Type::flag, loop_report, "true", "Print each loop's blocks of iterations"},
    most_blocks{"timeseries.maxrows", Type::count, loop_report, "20", "About how many blocks to print; 0 for all"},
    iteration_interval{"iteration_interval", Type::count, loop_report, "0", "Measure after this many iterations"},
    time_interval{"time_interval", Type::seconds, loop_report, "0.5", "Otherwise, measure after this many seconds"},
    target_loops{"target_loops", Type::filter, loop_report, "", "These loops instead of the outermost"};

inline constexpr std::array all{
    &output, &append, &across_ranks, &print_metadata, &column_width, &inclusive, &region_count, &as_visited,
    &by_time, &include_regions, &exclude_regions, &include_branches, &level, &profile_mpi, &mpi_include,
    &mpi_exclude, &summary, &timeseries, &most_blocks, &iteration_interval, &time_interval, &target_loops};
// clang-format on

}  // namespace option
}  // namespace jobcard
