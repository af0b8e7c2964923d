#pragma once

#include <string>

#include "findings/diagnosis.hpp"
#include "views/terminal.hpp"

namespace jobcard {

enum class Format : std::uint8_t { text, json, csv };

/// As Slurm writes it: [D-]HH:MM:SS, or MM:SS.mmm if `fine` and under an hour.
std::string clock_time(Figure seconds, bool fine);

/// Past jobs, one after another, so that none need be kept.
class HistoryView {
 public:
  HistoryView(Format format, TextStyle style, const Policy& policy)
      : format_(format), style_(style), policy_(policy) {}

  /// Both append to `text`.
  void add(std::string& text, const AccountedJob& accounted, const JobSummary& summary);
  void finish(std::string& text) const;

 private:
  void add_text(std::string& text, const AccountedJob& accounted, const JobSummary& summary) const;

  Format format_;
  TextStyle style_;
  const Policy& policy_;
  std::int64_t jobs_ = 0;
  Figure unused_core_hours_;
};

}  // namespace jobcard
