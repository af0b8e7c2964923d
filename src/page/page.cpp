#include "page/page.hpp"

#include <algorithm>

#include "analysis/amounts.hpp"
#include "page/assets.hpp"
#include "page/chart_json.hpp"
#include "page/markup.hpp"

namespace jobcard {
namespace {

constexpr std::string_view summary_title = "Summary";
constexpr std::string_view placement_title = "Threads on CPUs";

bool has_heat_maps(const Story& story) { return std::ranges::any_of(story.tracks, has_heat_map); }

std::string_view title_of(const Story& story, std::string_view chart) {
  for (const Track& track : story.tracks) {
    if (track.id == chart) return track.title;
  }
  for (const Table& table : story.tables) {
    if (table.id == chart) return table.title;
  }
  if (chart == "traffic") return "Traffic";
  return chart == "placement" ? placement_title : summary_title;
}

void add_head(Markup& page, const CardHeading& heading) {
  page.add(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{}'; )"
           R"(style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{})",
           page_script_sha256, heading.job);
  page.add_if(" · {}", heading.name);
  page.add("</title>\n<style>\n");
  page.add_verbatim(page_style);
  page.add("</style></head>\n");
}

void add_header(Markup& page, const Story& story) {
  page.add("<header><h1>{}", story.heading.job);
  page.add_if(R"( <bdi class="name">{}</bdi>)", story.heading.name);
  page.add(R"(</h1><p><strong>{}</strong>)", story.heading.outcome);
  page.add_if(" · {}", story.heading.when);
  page.add(R"(</p><button id="theme" class="scripted">Dark</button></header>)");
}

void add_findings(Markup& page, const Story& story) {
  page.add(R"(<section id="findings"><h2 id="verdict"{}>{}</h2>)",
           story.findings.empty() ? " class=calm" : "", story.verdict);
  if (!story.findings.empty()) page.add("<ol>");
  for (const ShownFinding& finding : story.findings) {
    page.add("\n<li>");
    // The verdict is the title of a lone finding.
    if (story.findings.size() > 1) page.add("<h3>{}</h3>", finding.title);
    page.add("<p>{} {}</p><p><strong>Fix:</strong> {}</p>", finding.evidence, finding.cost, finding.advice);
    for (const std::string& line : finding.paste) page.add("<pre>{}</pre>", line);
    page.add(R"(<p><a href="#{}">See: {}</a> <code>{}</code></p></li>)", finding.chart,
             title_of(story, finding.chart), finding.id);
  }
  if (!story.findings.empty()) page.add("</ol>");
  if (!story.next_time.empty()) {
    page.add(R"(<div id="next-time"><h3>Next time</h3><div>)");
    for (const std::string& line : story.next_time) page.add("<pre>{}</pre>", line);
    page.add("</div></div>");
  }
  page.add("</section>\n");
}

void add_summary(Markup& page, const Story& story) {
  page.add(R"(<section id="summary"><h2>{}</h2><dl class="meters">)", summary_title);
  for (const CardLine& line : story.lines) {
    if (!line.percent) continue;
    page.add(
        R"(<div><dt>{}</dt><dd><b>{}</b> <span class="bar" style="--share:{:.1f}%"></span>{}</dd></div>)",
        line.label, format_percent(line.percent), std::clamp(*line.percent, 0.0, 100.0), line.text);
  }
  page.add(R"(</dl><dl class="facts">)");
  for (const CardLine& line : story.lines) {
    if (!line.percent) page.add("<dt>{}</dt><dd>{}</dd>", line.label, line.text);
  }
  page.add("</dl>");
  for (const std::string& note : story.notes) page.add(R"(<p class="note">{}</p>)", note);
  page.add("</section>\n");
}

void add_contents(Markup& page, const Story& story) {
  if (story.tracks.empty() && story.placements.empty()) return;
  page.add(R"(<nav aria-label="Contents"><a href="#timelines">Timelines</a>)");
  if (has_heat_maps(story)) page.add(R"( <a href="#heat" class="scripted">Heat map</a>)");
  if (!story.placements.empty()) page.add(R"( <a href="#placement">{}</a>)", placement_title);
  if (story.traffic.size > 0) page.add(R"( <a href="#traffic">Traffic</a>)");
  for (const Table& table : story.tables) page.add(R"( <a href="#{}">{}</a>)", table.id, table.title);
  page.add("</nav>\n");
}

void add_needs_scripts(Markup& page) {
  page.add(
      R"(<p class="unscripted caption">To see this drawn, open the file in a browser with scripts on.</p>)");
}

void add_tracks(Markup& page, const Story& story, bool is_main) {
  for (const Track& track : story.tracks) {
    if (track.is_main != is_main) continue;
    page.add(R"(<figure class="track" id="{}"><figcaption><h3>{})", track.id, track.title);
    page.add_if(" <small>{}</small>", track.unit);
    page.add("</h3></figcaption></figure>\n");
  }
}

void add_timelines(Markup& page, const Story& story) {
  page.add(R"(<section id="timelines"><h2>Timelines</h2>)");
  if (story.tracks.empty()) {
    page.add(R"(<p class="caption">{}</p></section>)", story.no_tracks_because);
    return;
  }
  add_needs_scripts(page);
  page.add(R"(<p class="scripted caption help">Drag to zoom; double-click for the whole run. On a chart,
<kbd>←</kbd> <kbd>→</kbd> read values, <kbd>+</kbd> <kbd>-</kbd> zoom and <kbd>0</kbd> resets.</p>
<div id="toolbar" class="scripted"><button id="zoom-in">Zoom in</button><button id="zoom-out">Zoom out</button>
<button id="zoom-reset">Whole run</button><span id="window"></span><span id="moment"></span></div>
<div id="spans"></div>)");
  add_tracks(page, story, true);
  const auto details = std::count_if(story.tracks.begin(), story.tracks.end(),
                                     [](const Track& track) { return !track.is_main; });
  if (details > 0) {
    page.add(R"(<details id="more"><summary>{}</summary>)",
             format_quantity(static_cast<double>(details), "more timeline", "more timelines"));
    add_tracks(page, story, false);
    page.add("</details>");
  }
  if (has_heat_maps(story))
    page.add(
        R"(<figure id="heat" class="scripted"><figcaption><h2><label for="heat-metric">Heat map</label></h2>
<select id="heat-metric"></select></figcaption></figure>)");
  page.add("</section>\n");
}

void add_maps(Markup& page, const Story& story) {
  if (!story.placements.empty()) {
    page.add(R"(<section id="placement"><h2>{}</h2>)", placement_title);
    add_needs_scripts(page);
    page.add(R"(<div class="maps scripted">)");
    for (const Placement& placement : story.placements)
      page.add(R"(<figure><figcaption><h3>{} <small>{}</small></h3></figcaption></figure>)", placement.node,
               placement.caption);
    page.add("</div></section>\n");
  }
  if (story.traffic.size > 0) {
    page.add(R"(<section id="traffic"><h2>Traffic</h2><p class="caption">{}</p>)", story.traffic.caption);
    add_needs_scripts(page);
    page.add("<figure class=\"scripted\"></figure></section>\n");
  }
}

/// Cells go without their end tags, which HTML allows: there can be 50,000.
void add_row(Markup& page, const Table& table, const Table::Row& row) {
  if (table.is_tree)
    page.add("<tr style=--depth:{}>", row.depth);
  else
    page.add("<tr>");
  for (std::size_t at = 0; at < row.cells.size(); ++at) {
    const Table::Cell& cell = row.cells[at];
    if (cell.value)
      page.add("<td data-v={:.9g}>{}", *cell.value, cell.text);
    else
      page.add("<td{}>{}", table.columns[at].is_number ? "" : " class=t", cell.text);
  }
  page.add("</tr>\n");
}

void add_table(Markup& page, const Table& table) {
  page.add(R"(<section id="{}"><h2>{}</h2>)", table.id, table.title);
  page.add_if(R"(<p class="caption">{}</p>)", table.caption);
  page.add(R"(<div class="scroll" tabindex="0" role="region" aria-label="{}"><table{}><thead><tr>)",
           table.title, table.is_tree ? " class=tree" : "");
  for (const Table::Column& column : table.columns)
    page.add("<th scope=col{}>{}", column.is_number ? "" : " class=t", column.heading);
  page.add("<tbody>");
  for (const Table::Row& row : table.rows) add_row(page, table, row);
  page.add("</table></div></section>\n");
}

}  // namespace

Result<std::string> draw_page(const Story& story) {
  Markup page;
  add_head(page, story.heading);
  page.add("<body>");
  add_header(page, story);
  page.add("\n<main>");
  add_findings(page, story);
  add_summary(page, story);
  add_contents(page, story);
  add_timelines(page, story);
  add_maps(page, story);
  for (const Table& table : story.tables) add_table(page, table);
  page.add("</main>\n<footer>");
  page.add_if("<p>{}</p>", story.footer);
  page.add(
      "<details><summary>Made by jobcard, with the chart library dygraphs (MIT licence)</summary>"
      "<pre>{}</pre></details></footer>\n",
      dygraphs_licence);
  page.add(R"(<div id="spoken" role="status"></div><script id="story" type="application/json">)");
  page.add_verbatim(chart_json(story));
  page.add("</script>\n<script>");
  page.add_verbatim(page_script);
  page.add("</script></body></html>\n");
  return page.finish();
}

}  // namespace jobcard
