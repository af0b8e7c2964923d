#pragma once
// The data of every chart and table, built once for HTML, PDF and plots to draw.
// All text is printable, and none is escaped. Times are seconds from the card's start.

#include <cmath>
#include <string>
#include <vector>

#include "findings/diagnosis.hpp"
#include "views/card_content.hpp"

namespace jobcard {

/// NaN is a gap.
using Values = std::vector<float>;

/// Nodes or GPUs by time. A cell of several moments has the highest, and one of several rows the one
/// furthest from the job's mean.
struct HeatMap {
  std::vector<std::string> rows;  ///< At most 128.
  std::size_t columns = 0;
  double column_s = 0;
  Values cells;         ///< Row after row.
  std::string caption;  ///< Says how it was thinned, if it was.
};

/// One metric over time. Values are in `unit`.
struct Track {
  std::string id;  ///< As `plot -m` takes it.
  std::string title;
  std::string unit;
  bool is_main = false;  ///< Shown unasked. The others are details.
  double top = 0;        ///< A round end for an axis from 0, at or above every value.
  Figure limit;          ///< What was asked for, if it is within `top`.
  /// One value for each cell of the story: the mean of the nodes or GPUs (of memory, the fullest node),
  /// and the lowest and highest that any of them had.
  Values line;
  Values least;
  Values most;
  std::string line_label;
  HeatMap heat;
};

struct Span {
  std::string name;
  bool is_mark = false;  ///< Or else a step.
  double from_s = 0;
  double to_s = 0;
};

/// Which thread ran on which CPU of one node.
struct Placement {
  struct Cpu {
    std::int64_t number = 0;
    Reading core;
    Reading numa_node;
  };
  struct Gpu {
    std::string label;
    std::vector<bool> is_near;  ///< For each of `cpus`.
  };
  struct Thread {
    std::string label;
    std::vector<bool> is_allowed;
    Values percent;  ///< Of its life, by the CPU that it was on at each sample.
  };

  std::string node;
  std::vector<Cpu> cpus;  ///< By NUMA domain and core, so that siblings stand together.
  std::vector<Gpu> gpus;
  std::vector<Thread> threads;  ///< At most 128.
  std::string caption;
};

struct TrafficMatrix {
  std::size_t size = 0;  ///< At most 128; 0 if there is none.
  std::int64_t ranks = 0;
  std::int64_t ranks_per_cell = 1;
  Values bytes;  ///< A row for each sender. 0 is no traffic.
  std::string caption;
};

inline constexpr std::size_t most_table_rows = 1000;

struct Table {
  struct Cell {
    std::string text;
    Figure value{};  ///< To sort by. Without it the cell is text, or unknown.
  };
  struct Column {
    std::string heading;
    bool is_number = true;
  };
  struct Row {
    std::vector<Cell> cells;
    std::size_t depth = 0;  ///< In a tree, children follow their parent.
  };

  std::string id;
  std::string title;
  std::vector<Column> columns;
  std::vector<Row> rows{};
  std::string caption{};
  bool is_tree = false;
};

struct ShownFinding {
  std::string id;
  std::string title;
  std::string evidence;
  std::string cost;  ///< A sentence, or empty.
  std::string advice;
  std::vector<std::string> paste;
  /// The id of a track or table that the story has, "placement", "traffic", or "summary" for the card's
  /// lines.
  std::string chart;
};

struct Story {
  CardHeading heading;
  std::string verdict;
  std::vector<ShownFinding> findings;
  std::vector<std::string> next_time;
  std::vector<CardLine> lines;
  std::vector<std::string> notes;
  std::string footer;

  double length_s = 0;
  double cell_s = 0;  ///< Cell n is from n to n + 1 times this. There are at most 1,800.
  std::vector<Track> tracks;
  std::string no_tracks_because;
  std::vector<Span> spans;            ///< At most 100, by start.
  std::vector<Placement> placements;  ///< Of at most four nodes: those of ranks to blame, and the first.
  TrafficMatrix traffic;
  std::vector<Table> tables;
};

/// Reads the recordings' series, one block at a time. Tables are cut to `table_rows`; a tree keeps at
/// least 60.
Story tell_story(const JobSummary& summary, const Diagnosis& diagnosis,
                 std::size_t table_rows = most_table_rows);

}  // namespace jobcard
