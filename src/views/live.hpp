#pragma once

#include <map>
#include <string>

#include "findings/diagnosis.hpp"
#include "views/terminal.hpp"

namespace jobcard {

/// The text of `watch`. It remembers the look before, to tell the latest figures from those of the whole run.
class LiveView {
 public:
  explicit LiveView(TextStyle style) : style_(style) {}

  std::string text(const JobSummary& summary, const Diagnosis& diagnosis);

 private:
  struct Share {
    double part = 0;
    double whole = 0;
    Figure percent;
  };

  /// The percentage since `whole` last grew.
  Figure lately(const std::string& key, Figure part, Figure whole);
  std::string nodes_table(const JobSummary& summary);
  std::string gpus_table(const JobSummary& summary);
  std::string ranks_table(const JobSummary& summary);

  TextStyle style_;
  std::map<std::string, Share> shares_;
};

}  // namespace jobcard
