// EAR's pictures and Paraver traces.

#include <array>
#include <clocale>
#include <filesystem>

#include "compat/stand_in.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "os/whole_file.hpp"
#include "paint/paint.hpp"
#include "wrapper/warning.hpp"

namespace jobcard {
namespace {

struct EarMetric {
  std::string_view name;
  std::string_view tracks;  ///< Ours, with commas.
};

constexpr auto ear_metrics = std::to_array<EarMetric>({
    {"cpi", "cpi"},
    {"gflops", "gflops"},
    {"avg_cpufreq", "cpu_clock"},
    {"avg_imcfreq", "uncore_clock"},
    {"gbs", "memory_bandwidth"},
    {"dc_power", "power"},
    {"perc_mpi", "mpi"},
    {"io_mbs", "read,written"},
    {"iteration_time", "iteration_time"},
    {"cpu_util", "cpu"},
    {"gpu_power", "gpu_power"},
    {"gpu_freq", "gpu_clock"},
    {"gpu_memfreq", "gpu_memory_clock"},
    {"gpu_util", "gpu"},
    {"gpu_memutil", "gpu_memory_activity"},
    {"gpu_temperature", "gpu_temperature"},
    {"dcgmi_sm_active", "gpu_sm"},
});

std::string picture_path(const std::string& metric, const Text& output) {
  std::error_code ignored;
  const std::filesystem::path given = output.value_or(".");
  if (std::filesystem::is_directory(given, ignored)) return given / ("runtime_" + metric + ".png");
  return given.parent_path() /
         ("runtime_" + metric + "-" + given.filename().string() + (given.has_extension() ? "" : ".png"));
}

/// One that was not measured has a picture too, which says so: later lines of a script expect the file.
Failure draw_metric(Story story, const EarMetric& metric, const Call& call) {
  const std::string name(metric.name);
  std::erase_if(story.tracks, [&](const Track& track) { return !list_contains(metric.tracks, track.id); });
  if (const Text title = call.get("--title")) {
    story.heading.name = story.heading.job;
    story.heading.job = printable(*title) + ": " + name;
  }
  if (story.tracks.empty()) {
    story.notes = {name + " was not measured. 'jobcard doctor' on a compute node says why."};
    warn(story.notes.front());
  }
  const std::string path = picture_path(name, call.get("--output"));
  const auto bytes = path.ends_with(".svg") ? draw_svg(story) : draw_png(story);
  if (!bytes) return bytes.error();
  WholeFile file(path);
  file.write(*bytes);
  return file.finish();
}

int draw_metrics(const Call& call, const ReportOptions& options) {
  std::vector<std::string> names = call.words;
  if (const Text first = call.get("--metrics")) names.insert(names.begin(), *first);
  if (!call.has("--metrics")) return call.mistake("--format runtime needs -m METRIC...");
  std::vector<const EarMetric*> metrics;
  for (const std::string& name : names) {
    metrics.push_back(std::ranges::find(ear_metrics, name, &EarMetric::name));
    if (metrics.back() == ear_metrics.end()) return call.refuse("-m " + name);
  }
  if (const std::string path = picture_path("", call.get("--output"));
      !path.ends_with(".png") && !path.ends_with(".svg"))
    return call.mistake("-o names a folder, a .png or an .svg");

  static_cast<void>(std::setlocale(LC_CTYPE, "C.UTF-8"));
  const auto report = make_report(options, load_settings_aloud());
  if (!report) return fail(report.error());
  if (report->summary.nodes.empty())
    return fail({"there is nothing to plot", options.target + " is not one recorded job or step",
                 "'eacct' lists those that are."});
  const Story story = tell_story(report->summary, report->diagnosis);
  for (const EarMetric* metric : metrics) {
    if (const Failure failure = draw_metric(story, *metric, call)) return fail(*failure);
  }
  return 0;
}

int analyse(const Call& call) {
  if (call.has("--avail-metrics")) {
    std::string text;
    for (const EarMetric& metric : ear_metrics) text.append(metric.name).append("\n");
    return print(text);
  }
  const Text format = call.get("--format");
  if (format != "runtime" && format != "ear2prv")
    return call.mistake("give --format runtime or --format ear2prv");
  ReportOptions options;
  options.target = call.get("--job-id").value_or("");
  if (options.target.empty()) return call.mistake("give -j JOB");
  if (const Text step = call.get("--step-id")) options.target += "." + *step;
  if (format == "runtime") return draw_metrics(call, options);
  for (const char* flag : {"--metrics", "--title", "--relative-range"}) {
    if (call.has(flag)) return call.mistake(std::string(flag) + " belongs to --format runtime");
  }
  if (!call.words.empty()) return call.refuse(call.words.front());
  return export_command({options, call.get("--output").value_or(options.target), "paraver"});
}

}  // namespace

const StandIn ear_job_analytics{
    "ear-job-analytics,ear-job-visualizer",
    "--format= -j,--job-id= -s,--step-id= -o,--output= -t,--title= -r,--relative-range -m,--metrics= "
    "--avail-metrics",
    true,
    "--format runtime -j JOB [-s STEP] [-r] [-t TITLE] [-o NAME.png] -m METRIC...\n"
    "     | --format ear2prv -j JOB [-s STEP] [-o NAME]\n"
    "     | --avail-metrics\n\n"
    "As 'jobcard plot', with a file runtime_METRIC-NAME.png for each metric, and as\n"
    "'jobcard export --format paraver'. Colours fit the job's own figures, as with -r.",
    analyse};

}  // namespace jobcard
