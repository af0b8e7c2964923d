// loop-report: a row for each loop, and under it one for each block of iterations.

#include <algorithm>

#include "annotate/loop_log.hpp"
#include "annotate/report.hpp"
#include "annotate/text_table.hpp"
#include "model/printable.hpp"

namespace jobcard {
namespace {

enum Figure : std::uint8_t { iterations, time_s, per_s, first_iteration };

double pace_of(double count, double seconds) { return seconds > 0 ? count / seconds : 0; }

Tally::Row& add_row(Tally& tally, std::int32_t position, const LoopBlock& block) {
  Tally::Row& row = tally[position];
  row.figures[iterations] = Spread::of(static_cast<double>(block.iterations));
  row.figures[time_s] = Spread::of(1e-9 * static_cast<double>(block.ns));
  return row;
}

/// Caliper's rule. It rests on the count of iterations, which ranks share, and not on their timing.
std::int64_t block_size(const LoopHistory& loop, std::int64_t most_blocks) {
  if (most_blocks == 0 || loop.measurements <= most_blocks) return 1;
  return loop.total.iterations / most_blocks;
}

void add_extent(TextTable& table, const Tally::Row& row) {
  table.add_whole(row.figures[iterations].max);
  table.add_decimal(row.figures[time_s].max);
}

class LoopReport : public Report {
 public:
  explicit LoopReport(const Request& request)
      : Report(request),
        log_({request.filter(option::target_loops), request.count(option::iteration_interval),
              request.seconds(option::time_interval)}) {}

  void start() override { log_.start(); }
  void stop() override { log_.stop(); }

  [[nodiscard]] Measured measure() const override {
    Measured measured{};
    Tally& tally = measured.tally;
    const std::int64_t most_blocks = request().count(option::most_blocks);
    for (const LoopHistory& loop : log_.histories()) {
      measured.events += loop.total.iterations;
      const std::int32_t top = tally.position_of(-1, loop.name);
      add_row(tally, top, loop.total).figures[per_s] = {loop.measurements > 0 ? 1 : 0, loop.least_per_s,
                                                        loop.most_per_s, 0};
      for (const auto& [first, block] : loop.in_blocks_of(block_size(loop, most_blocks))) {
        auto& figures = add_row(tally, tally.position_of(top, std::to_string(first)), block).figures;
        figures[per_s] = Spread::of(pace_of(figures[iterations].sum, figures[time_s].sum));
        figures[first_iteration] = Spread::of(static_cast<double>(first));
      }
    }
    return measured;
  }

  [[nodiscard]] std::string text(const Tally& tally, bool /*across_ranks*/) const override {
    const auto children = tally.children();
    std::string text = request().is_on(option::summary) ? summary(tally, children.back()) : "";
    for (const std::size_t loop : children.back()) {
      if (request().is_on(option::timeseries) && !children[loop].empty())
        text += "\nIteration summary (" + printable(tally.rows()[loop].name) + "):\n-----------------\n\n" +
                series(tally, children[loop]);
    }
    return text;
  }

 private:
  [[nodiscard]] std::string summary(const Tally& tally, const std::vector<std::size_t>& loops) const {
    TextTable table({"Loop", "Iterations", "Time (s)", "Iter/s (min)", "Iter/s (max)", "Iter/s (avg)"},
                    most_name_columns());
    for (const std::size_t position : loops) {
      const Tally::Row& loop = tally.rows()[position];
      table.add_named_row(loop.name);
      add_extent(table, loop);
      table.add_decimal(loop.figures[per_s].min);
      table.add_decimal(loop.figures[per_s].max);
      table.add_decimal(pace_of(loop.figures[iterations].sum, loop.figures[time_s].sum));
    }
    return "\nLoop summary:\n------------\n\n" + table.text();
  }

  static std::string series(const Tally& tally, const std::vector<std::size_t>& blocks) {
    std::map<double, const Tally::Row*> in_order;
    for (const std::size_t position : blocks)
      in_order[tally.rows()[position].figures[first_iteration].min] = &tally.rows()[position];
    TextTable table({"Block", "Iterations", "Time (s)", "Iter/s"}, 0);
    for (const auto& [first, block] : in_order) {
      table.add_row();
      table.add_whole(first);
      add_extent(table, *block);
      table.add_decimal(block->figures[per_s].mean());
    }
    return table.text();
  }

  LoopLog log_;
};

}  // namespace

std::unique_ptr<Report> make_loop_report(const Request& request) {
  return std::make_unique<LoopReport>(request);
}

}  // namespace jobcard
