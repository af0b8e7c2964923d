#include "views/findings.hpp"

#include "findings/words.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_on_card = 3;

std::string resource_time(double seconds, std::string_view resource) {
  if (seconds < 99.5) return formatted("{:.{}f} {}-seconds", seconds, seconds < 9.95 ? 1 : 0, resource);
  if (seconds < 3600) return formatted("{:.{}f} {}-minutes", seconds / 60, seconds < 597 ? 1 : 0, resource);
  return formatted("{:.{}f} {}-hours", seconds / 3600, seconds < 35820 ? 1 : 0, resource);
}

std::string numbered(const Diagnosis& diagnosis, std::size_t from, std::size_t to, TextStyle style) {
  std::string text;
  for (std::size_t at = from; at < std::min(to, diagnosis.findings.size()); ++at) {
    const Finding& finding = diagnosis.findings[at];
    const std::string number = formatted("{}. ", at + 1);
    const std::string cost = cost_text(finding.cost);
    const std::string indent(number.size(), ' ');
    text += "\n" + wrapped(number, printable(finding.evidence) + (cost.empty() ? "" : " " + cost) + " [" +
                                       std::string(finding.id) + "]");
    text += wrapped(indent + "Fix: ", printable(finding.advice));
    for (const std::string& line : finding.paste)
      text += indent + "     " + bold(printable(line), style) + "\n";
  }
  return text;
}

}  // namespace

std::string cost_text(const Cost& cost) {
  std::vector<std::string> parts;
  for (const auto& [seconds, resource] :
       {std::pair{cost.gpu_s, "GPU"}, {cost.core_s, "core"}, {cost.memory_gib_s, "GiB"}}) {
    if (seconds >= 0.05) parts.push_back(resource_time(seconds, resource));
  }
  return parts.empty() ? "" : "Cost: " + list_names(parts) + ".";
}

std::string findings_text(const Diagnosis& diagnosis, TextStyle style) {
  std::string text = numbered(diagnosis, 0, most_on_card, style);
  if (diagnosis.findings.size() > most_on_card) {
    text +=
        formatted("\n'jobcard report --findings' shows {} more.\n", diagnosis.findings.size() - most_on_card);
  }
  return text;
}

std::string more_findings_text(const Diagnosis& diagnosis, TextStyle style) {
  if (diagnosis.findings.size() <= most_on_card) return "";
  return section("More findings", "", style) + numbered(diagnosis, most_on_card, SIZE_MAX, style);
}

std::string next_time_text(const Suggestion& suggested, TextStyle style) {
  std::string text;
  for (const std::string& line : suggested.lines)
    text += (text.empty() ? "\nNext time:  " : "            ") + bold(printable(line), style) + "\n";
  return text;
}

void put_findings(TreeWriter& out, const Diagnosis& diagnosis) {
  out.rows("findings", diagnosis.findings, [&](const Finding& finding) {
    std::string remedy = finding.advice;
    for (const std::string& line : finding.paste) remedy += "\n" + line;
    out.put("id", std::string(finding.id));
    out.put("evidence", finding.evidence);
    out.put("remedy", remedy);
    out.put_texts("paste", finding.paste);
    out.list("ranks", [&] {
      for (const std::int64_t rank : finding.ranks) out.put("", Reading(rank));
    });
    out.put("core_hours", Figure(finding.cost.core_s / 3600));
    out.put("gpu_hours", Figure(finding.cost.gpu_s / 3600));
    out.put("memory_gib_hours", Figure(finding.cost.memory_gib_s / 3600));
  });
}

void put_suggestion(TreeWriter& out, const Suggestion& suggested) {
  out.put("cpus", suggested.cpus);
  out.put("gpus", suggested.gpus);
  out.put("memory_bytes", suggested.memory_bytes);
  out.put("time_s", suggested.time_s);
  out.put_texts("lines", suggested.lines);
}

}  // namespace jobcard
