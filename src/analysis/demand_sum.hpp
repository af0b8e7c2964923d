#pragma once

#include <vector>

#include "analysis/demand.hpp"

namespace jobcard {

/// The tasks of an array share one request, which must suit them all. Components each keep their own.
class DemandSum {
 public:
  /// A later attempt comes with the `position` of the earlier one.
  void add(std::size_t position, const Demand& member);
  std::vector<Demand> finish(const std::string& id) &&;

 private:
  void add_task(const Demand& task);
  [[nodiscard]] Demand::Outcome outcome_of_array() const;

  std::vector<Demand::Outcome> outcomes_;
  std::vector<Demand> components_;
  Demand array_;
  bool has_request_ = false;
  bool has_need_ = false;
  bool requests_differ_ = false;
  bool lacks_cpu_ = false;
  bool lacks_memory_ = false;
};

}  // namespace jobcard
