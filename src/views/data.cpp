#include "views/data.hpp"

#include "model/cpu_set.hpp"
#include "model/printable.hpp"
#include "views/document.hpp"

namespace jobcard {
namespace {

std::string text_cell(std::string_view text) {
  // A spreadsheet would run text that starts like a formula.
  const std::string safe = printable(text);
  const std::size_t first = safe.find_first_not_of(' ');
  const bool formula =
      first != std::string::npos && std::string_view("=+-@").find(safe[first]) != std::string_view::npos;
  std::string cell = formula ? "\"'" : "\"";
  for (const char letter : safe) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string cell(const Document& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return text_cell(value.get_ref<const std::string&>());
  if (value.is_array()) return text_cell(format_ranges(value.get<std::vector<int>>()));
  return dump(value);
}

std::string header_line(const Document& row) {
  std::string line;
  for (const auto& item : row.items()) line += item.key() + ',';
  line.back() = '\n';
  return line;
}

std::string row_line(const Document& row) {
  std::string line;
  for (const Document& value : row) line += cell(value) + ',';
  line.back() = '\n';
  return line;
}

}  // namespace

std::string summary_json(const JobSummary& summary) {
  // Sections are indented and each row of a list takes one line, which suits both eyes and grep.
  const Document document = summary_document(summary);
  std::string text = "{";
  for (const auto& section : document.items()) {
    const Document& content = section.value();
    text += (text.size() > 1 ? ",\n  \"" : "\n  \"") + section.key() + "\": ";
    if (!content.is_structured() || content.empty()) {
      text += dump(content);
      continue;
    }
    char opening = content.is_array() ? '[' : '{';
    for (const auto& item : content.items()) {
      text += std::exchange(opening, ',');
      text += (content.is_array() ? "\n    " : "\n    \"" + item.key() + "\": ") + dump(item.value());
    }
    text += content.is_array() ? "\n  ]" : "\n  }";
  }
  return text + "\n}\n";
}

std::string summary_csv(const JobSummary& summary) {
  const Document document = summary_document(summary);
  Document row;
  for (const auto& section : document.items()) {
    if (!section.value().is_object()) continue;
    for (const auto& item : section.value().items()) {
      if (!item.value().is_structured()) row[section.key() + "." + item.key()] = item.value();
    }
  }
  return header_line(row) + row_line(row);
}

std::string threads_csv(const JobSummary& summary) {
  std::string text = header_line(thread_document({}, ""));
  for (const ThreadRecord& thread : summary.measured.threads)
    text += row_line(thread_document(thread, summary.measured.run.node));
  return text;
}

}  // namespace jobcard
