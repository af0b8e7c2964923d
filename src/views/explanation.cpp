#include "views/explanation.hpp"

#include "model/formatted.hpp"
#include "model/scan.hpp"

namespace jobcard {
namespace {

std::string paragraphs(std::string_view text) {
  std::string lines;
  while (!text.empty()) lines += "\n" + wrapped("", take_until(text, '\n'));
  return lines;
}

std::string body_of(const Rule& rule) {
  std::string symptoms;
  for (std::string_view rest = rule.symptoms; !rest.empty();)
    symptoms.append(symptoms.empty() ? "" : ", ").append(take_until(rest, ','));
  return paragraphs(rule.explanation) +
         paragraphs(symptoms.empty() ? "" : "As their cause, it hides: " + symptoms + ".");
}

std::string markdown_thresholds(std::string_view id) {
  std::string rows;
  for (const Threshold& threshold : all_thresholds()) {
    if (id.empty() ? threshold.rules.empty() : list_contains(threshold.rules, id))
      rows +=
          formatted("| `{}` | {} | {} |\n", threshold.key, Thresholds().*threshold.value, threshold.meaning);
  }
  return rows.empty() ? "" : "\n| Threshold | Default | Meaning |\n|---|---|---|\n" + rows;
}

}  // namespace

std::string rules_text() {
  TextTable table({"<Finding", "<What it means"});
  for (const Rule* rule : all_rules()) table.add_row({std::string(rule->id), std::string(rule->title)});
  return table.text() + "\nFor more on one:  jobcard explain FINDING\n";
}

std::string explanation_text(const Rule& rule, const Thresholds& limits, TextStyle style) {
  std::string thresholds;
  for (const Threshold& threshold : all_thresholds()) {
    if (list_contains(threshold.rules, rule.id))
      thresholds += formatted("  {} = {}\n", threshold.key, limits.*threshold.value) +
                    wrapped("      ", threshold.meaning);
  }
  return bold(formatted("{}: {}", rule.id, rule.title), style) + "\n" + body_of(rule) +
         (thresholds.empty() ? "" : "\nUnder [thresholds] in the settings:\n" + thresholds) +
         formatted("\nTo silence it:  export JOBCARD_SILENCE={}\n", rule.id);
}

std::string rules_markdown() {
  std::string text = "## Thresholds of all findings\n" + markdown_thresholds("");
  for (const Rule* rule : all_rules())
    text += formatted("\n## {}\n\n**{}.**\n", rule->id, rule->title) + body_of(*rule) +
            markdown_thresholds(rule->id);
  return text;
}

}  // namespace jobcard
