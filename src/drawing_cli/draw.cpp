// `draw_command` in libexec/jobcard/jobcard-draw.

#include <unistd.h>

#include <algorithm>
#include <clocale>

#include "charts/measures.hpp"
#include "charts/story.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "model/scan.hpp"
#include "os/whole_file.hpp"
#include "page/page.hpp"
#include "paint/paint.hpp"

namespace jobcard {
namespace {

struct Drawer {
  std::string_view format;
  bool is_plot;
  Result<std::string> (*draw)(const Story& story);
  std::size_t table_rows = most_table_rows;
};

const std::vector<Drawer>& drawers() {
  static const std::vector<Drawer> all{
      {"html", false, draw_page},
      {"pdf", false, draw_pdf, pdf_table_rows},
      {"png", true, draw_png},
      {"svg", true, draw_svg},
  };
  return all;
}

Result<const Drawer*> choose_drawer(const DrawOptions& options) {
  const std::string& path = options.output;
  const std::string format =
      options.picture_format.value_or(path == "-" ? "svg" : path.substr(path.rfind('.') + 1));
  for (const Drawer& drawer : drawers()) {
    if (drawer.is_plot == options.is_plot && upper_case(drawer.format) == upper_case(format)) return &drawer;
  }
  if (options.picture_format) return Error{"--format is png or svg, not '" + format + "'"};
  return Error{"cannot tell the format from the name '" + path + "'", "",
               options.is_plot ? "End it in .png or .svg."
                               : "End it in .html or .pdf. For text, JSON or CSV, redirect the output."};
}

Failure check_metrics(const std::vector<std::string>& ids) {
  std::string known;
  for (const Measure& measure : all_measures()) known.append(known.empty() ? "" : ", ").append(measure.id);
  for (const std::string& id : ids) {
    if (std::none_of(all_measures().begin(), all_measures().end(),
                     [&](const Measure& measure) { return measure.id == id; }))
      return Error{"there is no metric '" + id + "'", "", "The metrics are " + known + "."};
  }
  return std::nullopt;
}

/// Leaves the story with the tracks that were asked for, in that order, or else with the main ones.
Failure keep_tracks(Story& story, const std::vector<std::string>& ids) {
  if (story.tracks.empty()) return Error{"there is nothing to plot", "", story.no_tracks_because};
  std::vector<Track> kept;
  std::string recorded;
  for (const Track& track : story.tracks) {
    recorded.append(recorded.empty() ? "" : ", ").append(track.id);
    if (ids.empty() && track.is_main) kept.push_back(track);
  }
  for (const std::string& id : ids) {
    const auto is_it = [&](const Track& track) { return track.id == id; };
    const auto found = std::ranges::find_if(story.tracks, is_it);
    if (found == story.tracks.end())
      return Error{"the job has no figures of '" + id + "'", "",
                   "It has " + recorded + ". 'jobcard doctor' says what can be measured."};
    if (std::ranges::none_of(kept, is_it)) kept.push_back(*found);
  }
  story.tracks = std::move(kept);
  return std::nullopt;
}

}  // namespace

int draw_command(const DrawOptions& options, char* const* /*words*/) {
  // Pages are UTF-8, whatever the terminal is.
  static_cast<void>(std::setlocale(LC_CTYPE, "C.UTF-8"));
  Settings settings = load_settings_aloud();
  const auto drawer = choose_drawer(options);
  if (!drawer) return fail(drawer.error(), usage_status);
  for (const Failure& failure :
       {apply(options.report.judging, settings.policy), check_metrics(options.metrics)}) {
    if (failure) return fail(*failure, usage_status);
  }
  if (options.output == "-" && ::isatty(STDOUT_FILENO) == 1)
    return fail({"a picture cannot be shown on a terminal", "", "Name a file with -o, such as run.png."},
                usage_status);
  WholeFile file(options.output);
  if (file.failure()) return fail(*file.failure());
  const auto report = make_report(options.report, settings);
  if (!report) return fail(report.error());
  Story story = tell_story(report->summary, report->diagnosis, (*drawer)->table_rows);
  if (const Failure failure = options.is_plot ? keep_tracks(story, options.metrics) : std::nullopt)
    return fail(*failure);
  const auto bytes = (*drawer)->draw(story);
  if (!bytes) return fail(bytes.error());
  file.write(*bytes);
  const Failure failure = file.finish();
  return failure ? fail(*failure) : 0;
}

}  // namespace jobcard
