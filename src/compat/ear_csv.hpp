#pragma once
// The columns of EAR 6's CSV files. What was not measured is empty, where EAR writes 0.

#include "analysis/acct.hpp"

namespace jobcard {

/// All but `loops` give the file of applications.
std::string ear_csv_header(AcctRows rows);

/// A loop's ELAPSED counts from `first_unix_us`.
std::string ear_csv_line(AcctRows rows, const AcctJob& job, const AcctRow& row, Reading first_unix_us = {});

}  // namespace jobcard
