#include "page/chart_json.hpp"

#include "views/tree_writer.hpp"

namespace jobcard {
namespace {

/// 0 is a gap and 1 is zero. From 2 on, codes count the numbers of four significant digits from 1e-9.
std::int64_t code_of(double value) {
  constexpr std::int64_t per_decade = 9000;
  constexpr int least_exponent = -9;
  if (std::isnan(value)) return 0;
  if (value < 1e-9) return 1;
  value = std::min(value, 1e19);
  const double exponent = std::floor(std::log10(value));
  return 2 + std::llround(exponent - least_exponent) * per_decade +
         std::llround(value / std::pow(10, exponent - 3)) - 1000;
}

/// Three digits of base 64 for each code, or '~' for the last one again: `unpack` in common.js reads it.
/// As JSON numbers, the heat maps alone could pass 5 MB.
std::string packed(const Values& values) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  std::size_t last = SIZE_MAX;
  for (const float value : values) {
    const auto code = static_cast<std::size_t>(code_of(value));
    if (code == last)
      text += '~';
    else
      text += {digits[code / 4096], digits[code / 64 % 64], digits[code % 64]};
    last = code;
  }
  return text;
}

std::string packed(const std::vector<bool>& flags) { return packed(Values(flags.begin(), flags.end())); }

Reading count(std::size_t size) { return static_cast<std::int64_t>(size); }

void put_track(TreeWriter& out, const Track& track) {
  out.put("id", track.id);
  out.put("title", track.title);
  out.put_name("unit", track.unit);
  out.put("top", Figure(track.top));
  out.put("limit", track.limit);
  out.put("lineLabel", track.line_label);
  out.put("line", packed(track.line));
  out.put("least", packed(track.least));
  out.put("most", packed(track.most));
  if (!has_heat_map(track)) return;
  out.object("heat", [&] {
    out.put_texts("rows", track.heat.rows);
    out.put("columns", count(track.heat.columns));
    out.put("columnS", Figure(track.heat.column_s));
    out.put("cells", packed(track.heat.cells));
    out.put_name("caption", track.heat.caption);
  });
}

void put_placement(TreeWriter& out, const Placement& placement) {
  out.rows("cpus", placement.cpus, [&](const Placement::Cpu& cpu) {
    out.put("number", Reading(cpu.number));
    out.put("core", cpu.core);
    out.put("numa", cpu.numa_node);
  });
  out.rows("gpus", placement.gpus, [&](const Placement::Gpu& gpu) {
    out.put("label", gpu.label);
    out.put("isNear", packed(gpu.is_near));
  });
  out.rows("threads", placement.threads, [&](const Placement::Thread& thread) {
    out.put("label", thread.label);
    out.put("isAllowed", packed(thread.is_allowed));
    out.put("percent", packed(thread.percent));
  });
}

}  // namespace

std::string chart_json(const Story& story) {
  TreeWriter out(TreeWriter::Shape::json_line);
  out.put("lengthS", Figure(story.length_s));
  out.put("cellS", Figure(story.cell_s));
  out.put("cells", count(story.tracks.empty() ? 0 : story.tracks.front().line.size()));
  out.rows("tracks", story.tracks, [&](const Track& track) { put_track(out, track); });
  out.rows("spans", story.spans, [&](const Span& span) {
    out.put_name("name", span.name);
    out.put_flag("isMark", span.is_mark);
    out.put("fromS", Figure(span.from_s));
    out.put("toS", Figure(span.to_s));
  });
  out.rows("placements", story.placements, [&](const Placement& map) { put_placement(out, map); });
  out.object("traffic", [&] {
    out.put("size", count(story.traffic.size));
    out.put("ranks", Reading(story.traffic.ranks));
    out.put("ranksPerCell", Reading(story.traffic.ranks_per_cell));
    out.put_name("bytes", packed(story.traffic.bytes));
  });
  std::string json;
  for (const char letter : out.finish()) {
    if (letter == '<')
      json += "\\u003c";
    else
      json += letter;
  }
  return json;
}

}  // namespace jobcard
