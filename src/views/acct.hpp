#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/acct.hpp"

namespace jobcard {

/// The table of `jobcard acct`, or its CSV, written as the rows come.
class AcctView {
 public:
  AcctView(AcctRows rows, bool as_csv, std::function<void(std::string_view)> write);

  void add(const AcctJob& job, const AcctRow& row);
  void finish();

 private:
  void flush();

  AcctRows rows_;
  bool as_csv_;
  std::function<void(std::string_view)> write_;
  std::size_t count_ = 0;
  std::string text_;
  std::vector<std::vector<std::string>> waiting_;  ///< Columns are as wide as the rows so far need.
  std::vector<bool> is_left_aligned_;
  std::vector<std::size_t> widths_;
};

}  // namespace jobcard
