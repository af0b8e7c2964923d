// mpi-report: a row for each MPI function, wherever it was called.

#include <algorithm>

#include "annotate/region_window.hpp"
#include "annotate/report.hpp"
#include "annotate/text_table.hpp"

namespace jobcard {
namespace {

enum Figure : std::uint8_t { calls, time_s };

class MpiReport : public Report {
 public:
  using Report::Report;

  void start() override { window_.start(); }
  void stop() override { window_.stop(); }

  [[nodiscard]] Measured measure() const override {
    Measured measured{};
    const auto add = [&](std::string_view name, std::int64_t count, double seconds) {
      auto& figures = measured.tally[measured.tally.position_of(-1, name)].figures;
      figures[calls].add(static_cast<double>(count));
      figures[time_s].add(seconds);
    };
    std::int64_t all_calls = 0;
    double outside_s = window_.elapsed_s();
    for (const SeenRegion& region : window_.regions(request())) {
      if (region.kind != RegionKind::mpi || !region.is_selected) continue;
      add(region.name, region.begins, region.inclusive_s);
      all_calls += region.begins;
      outside_s -= region.inclusive_s;
      if (region.name != "MPI_Finalize") measured.events += region.begins;
    }
    // Caliper's row without a name: the stretches that led up to the calls.
    if (all_calls > 0) add("", all_calls, std::max(outside_s, 0.0));
    return measured;
  }

  [[nodiscard]] std::string text(const Tally& tally, bool /*across_ranks*/) const override {
    std::vector<const Tally::Row*> rows;
    double total_s = 0;
    for (const Tally::Row& row : tally.rows()) {
      rows.push_back(&row);
      total_s += row.figures[time_s].sum;
    }
    std::ranges::sort(
        rows, [](auto left, auto right) { return left->figures[time_s].sum > right->figures[time_s].sum; });
    TextTable table(
        {"Function", "Count (min)", "Count (max)", "Time (min)", "Time (max)", "Time (avg)", "Time %"},
        most_name_columns());
    for (const Tally::Row* row : rows) {
      const Spread& time = row->figures[time_s];
      table.add_named_row(row->name);
      table.add_whole(row->figures[calls].min);
      table.add_whole(row->figures[calls].max);
      for (const double value : {time.min, time.max, time.mean(), total_s > 0 ? 100 * time.sum / total_s : 0})
        table.add_decimal(value);
    }
    return table.text();
  }

 private:
  RegionWindow window_;
};

}  // namespace

std::unique_ptr<Report> make_mpi_report(const Request& request) {
  return std::make_unique<MpiReport>(request);
}

}  // namespace jobcard
