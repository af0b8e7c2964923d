#pragma once

#include <memory>

#include "annotate/config.hpp"
#include "annotate/tally.hpp"

namespace jobcard {

/// What one kind of report measures between its starts and stops, and how it shows that.
class Report {
 public:
  struct Measured {
    Tally tally;
    std::int64_t events;  ///< Grows with whatever the report counts.
  };

  explicit Report(const Request& request) : request_(request) {}
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  virtual ~Report() = default;

  /// These alternate, and the region segment is open.
  virtual void start() = 0;
  virtual void stop() = 0;
  /// This process's figures so far.
  [[nodiscard]] virtual Measured measure() const = 0;
  [[nodiscard]] virtual std::string text(const Tally& tally, bool across_ranks) const = 0;

 protected:
  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] std::size_t most_name_columns() const {
    return static_cast<std::size_t>(request_.count(option::column_width));
  }

 private:
  const Request& request_;
};

/// The request must outlive the report.
std::unique_ptr<Report> make_runtime_report(const Request& request);
std::unique_ptr<Report> make_mpi_report(const Request& request);
std::unique_ptr<Report> make_loop_report(const Request& request);

}  // namespace jobcard
