#pragma once

#include <unordered_map>

#include "analysis/demand_sum.hpp"
#include "analysis/summary.hpp"

namespace jobcard {

/// Sums up the tasks of an array or the components of a heterogeneous job, keeping one small row of each.
class FamilySum {
 public:
  /// A later attempt of the same job takes the earlier one's place, whose CPU time still counts.
  void add(const JobSummary& member);
  [[nodiscard]] bool has(const std::string& id) const { return positions_.contains(id); }
  JobSummary finish(const std::string& id) &&;

 private:
  JobSummary summary_;
  std::vector<JobSummary::Member> members_;
  std::unordered_map<std::string, std::size_t> positions_;
  DemandSum demands_;
  Figure judged_cpu_s_;
  Figure allocated_cpu_s_;
};

}  // namespace jobcard
