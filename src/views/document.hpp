#pragma once

#include <nlohmann/json.hpp>

#include "analysis/summary.hpp"

namespace jobcard {

using Document = nlohmann::ordered_json;

/// The one tree that JSON and CSV are both written from. Every key is always there.
Document summary_document(const JobSummary& summary);
Document thread_document(const ThreadRecord& thread, const std::string& node);

/// Names from /proc are bytes, which need not be UTF-8.
inline std::string dump(const Document& document) {
  return document.dump(-1, ' ', true, Document::error_handler_t::replace);
}

}  // namespace jobcard
