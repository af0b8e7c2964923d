#pragma once

#include "analysis/accounted_use.hpp"
#include "analysis/summary.hpp"

namespace jobcard {

/// What accounting says of the job or step of a card.
struct AccountedPart {
  const AccountedJob& job;
  const AccountingRow& row;
  AccountedUse use;
  bool is_recorded;  ///< On all its nodes, and for nearly all its time.
};

/// `summary` is complete but for this.
Demand measure_demand(const JobSummary& summary, const std::optional<AccountedPart>& accounted,
                      const std::optional<Selection>& selection);

/// These two fill in what was needed. Each leaves unknown what its source cannot vouch for.
void take_accounted_need(Demand& demand, const JobSummary& summary, const AccountedPart& accounted);
void take_recorded_need(Demand& demand, const JobSummary& summary);

}  // namespace jobcard
