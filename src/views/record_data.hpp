#pragma once
// A record's columns under their names in JSON and CSV.

#include "model/catalogue.hpp"
#include "views/tree_writer.hpp"

namespace jobcard {

/// What a name ends in, and how many stored units make one of that.
struct ShownUnit {
  std::string_view suffix;
  double stored_per_unit;
};

constexpr ShownUnit shown_unit(Unit unit) {
  switch (unit) {
    case Unit::bytes:
      return {"_bytes", 1};
    case Unit::microseconds:
      return {"_s", 1e6};
    case Unit::thousandths:
      return {"", 1000};
    case Unit::millipercent:
      return {"_percent", 1000};
    case Unit::milliwatts:
      return {"_w", 1000};
    case Unit::millijoules:
      return {"_joules", 1000};
    case Unit::millidegrees:
      return {"_c", 1000};
    case Unit::kilohertz:
      return {"_mhz", 1000};
    case Unit::millivolts:
      return {"_v", 1000};
    default:
      return {"", 1};
  }
}

template <class Record>
const std::string& key_of(const Metric<Record>& metric) {
  static const auto keys = [] {
    std::vector<std::string> names;
    names.reserve(Catalogue<Record>::metrics.size());
    for (const Metric<Record>& each : Catalogue<Record>::metrics)
      names.push_back(std::string(each.name).append(shown_unit(each.unit).suffix));
    return names;
  }();
  return keys[static_cast<std::size_t>(&metric - Catalogue<Record>::metrics.data())];
}

template <class Record>
void put_column(TreeWriter& out, std::string_view key, const Metric<Record>& metric, const Record& record) {
  const double stored_per_unit = shown_unit(metric.unit).stored_per_unit;
  if (metric.unit == Unit::text) {
    out.put(key, record.*metric.text);
  } else if (metric.unit == Unit::cpu_list) {
    out.put_cpus(key, record.*metric.text);
  } else if (stored_per_unit == 1) {
    out.put(key, record.*metric.number);
  } else {
    out.put(key, ratio(as_figure(record.*metric.number), stored_per_unit));
  }
}

template <class Record>
void put_record(TreeWriter& out, const Record& record, const std::string& node) {
  out.put("node", node);
  for (const Metric<Record>& metric : Catalogue<Record>::metrics)
    put_column(out, key_of(metric), metric, record);
}

}  // namespace jobcard
