#pragma once
// Arithmetic on all the counters of a record.

#include <algorithm>

#include "model/catalogue.hpp"

namespace jobcard {

/// Sets the counters of `record` to how far those of `raw` have come since `first`.
template <class Record>
void count_from_first(const Record& raw, Record& first, Record& record) {
  for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
    if (metric.over_time != Reduce::increase) continue;
    const Reading now = raw.*metric.number;
    Reading& start = first.*metric.number;
    if (!start) start = now;
    record.*metric.number = now ? Reading(std::max<std::int64_t>(*now - *start, 0)) : std::nullopt;
  }
}

/// `later`, with its counters counted from `earlier`.
template <class Record>
Record counted_since(const Record& earlier, Record later) {
  for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
    if (metric.over_time != Reduce::increase) continue;
    if (Reading& value = later.*metric.number)
      value = std::max<std::int64_t>(*value - (earlier.*metric.number).value_or(0), 0);
  }
  return later;
}

/// Adds the counters of `more`, and takes whatever else `total` lacks.
template <class Record>
void add_counters(Record& total, const Record& more) {
  for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
    if (metric.text != nullptr) {
      if ((total.*metric.text).empty()) total.*metric.text = more.*metric.text;
    } else if (metric.over_time == Reduce::increase) {
      add_known(total.*metric.number, more.*metric.number);
    } else if (!(total.*metric.number)) {
      total.*metric.number = more.*metric.number;
    }
  }
}

}  // namespace jobcard
