#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/units.hpp"

namespace jobcard {

/// What a figure describes. Stored, so the numbers never change.
enum class Scope : std::uint8_t {
  run = 1,
  job,
  node,
  cpu,
  process,
  thread,
  timeline,
  gap,
  part,
  rank,
  function,
  traffic,
  region,
  gpu,
  meter
};

enum class Unit : std::uint8_t {
  number,
  bytes,
  microseconds,
  thousandths,
  text,
  cpu_list,
  millipercent,
  milliwatts,
  millijoules,
  millidegrees,
  kilohertz,
  millivolts
};

/// How the samples of a stretch of time become one row.
enum class Reduce : std::uint8_t {
  key,       ///< Says which row this is.
  latest,    ///< A property or a running peak: the last value holds.
  increase,  ///< A counter since the run began: the last value holds, and differences give rates.
  level,     ///< Goes up and down: minimum, mean and maximum are kept.
};

/// One column of one scope. The file format, JSON, CSV and the reference page all derive from it.
template <class Record>
struct Metric {
  constexpr Metric(std::uint8_t number_on_disk, std::string_view plain_name, Reading Record::* member,
                   Unit stored_unit, Reduce reduce, std::string_view description)
      : id(number_on_disk),
        name(plain_name),
        number(member),
        unit(stored_unit),
        over_time(reduce),
        summary(description) {}

  constexpr Metric(std::uint8_t number_on_disk, std::string_view plain_name, std::string Record::* member,
                   Unit stored_unit, std::string_view description)
      : id(number_on_disk), name(plain_name), text(member), unit(stored_unit), summary(description) {}

  std::uint8_t id;        ///< Never reused within a scope.
  std::string_view name;  ///< Without its unit, which each view adds.
  Reading Record::* number = nullptr;
  std::string Record::* text = nullptr;
  Unit unit;
  Reduce over_time = Reduce::latest;
  std::string_view summary;
};

/// Specialised for each record in model/catalogue.hpp, with `scope`, `name` and `metrics`.
template <class Record>
struct Catalogue;

}  // namespace jobcard
