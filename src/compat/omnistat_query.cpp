// Omnistat's report card.

#include <fcntl.h>

#include <clocale>
#include <filesystem>

#include "analysis/amounts.hpp"
#include "compat/stand_in.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "model/time_text.hpp"
#include "os/clock.hpp"
#include "os/whole_file.hpp"
#include "paint/paint.hpp"
#include "scheduler/job_environment.hpp"

namespace jobcard {
namespace {

std::string fixed(Figure value, int decimals) { return value ? formatted("{:.{}f}", *value, decimals) : "-"; }

std::string gpu_table(const JobSummary& summary) {
  if (summary.hardware.gpus_by_index.empty())
    return "    No GPU was recorded. 'jobcard report " + printable(summary.job.id) +
           "' has all that is known.\n";
  std::string text = formatted("{:10} |", "");
  std::string second = "     GPU # |";
  for (const char* title : {"Utilization (%)", "Memory Use (%)", "Temperature (C)", "Power (W)"}) {
    text += formatted(" {:^16} |", title);
    second += "    Max     Mean  |";
  }
  text += "\n" + second + "\n    " + std::string(84, '-') + "\n";
  for (const GpuIndexSummary& gpu : summary.hardware.gpus_by_index) {
    text += formatted("{:>10} |", fixed(as_figure(gpu.index), 0));
    for (const MeanAndMax& level :
         {gpu.utilization_percent, gpu.memory_percent, gpu.temperature_c, gpu.power_w})
      text += formatted(" {:>7} {:>7}  |", fixed(level.maximum, 2), fixed(level.mean, 2));
    text += "\n";
  }
  return text;
}

std::string report_card(const JobSummary& summary, bool as_omniwatch) {
  constexpr double kilowatt_hour_j = 3.6e6;
  const JobSummary::Job& job = summary.job;
  const auto time_after = [&](Figure seconds) {
    if (!job.start_unix_us || !seconds) return std::string("unknown");
    return format_time(*job.start_unix_us + static_cast<std::int64_t>(*seconds * 1e6), "%Y-%m-%d %H:%M:%S");
  };
  const std::string rule = std::string(as_omniwatch ? 40 : 70, '-') + "\n";
  std::string text = "\n" + rule +
                     (as_omniwatch ? "HPC Report Card for Job # " : "Omnistat Report Card for Job Id: ") +
                     printable(job.id) + "\n";
  if (!job.mark.empty()) text += "** Report confined to annotation marker=" + printable(job.mark) + "\n";
  text += formatted(
      "{}\nJob Overview (Num Nodes = {}, Machine = {})\n --> Start time = {}\n --> End   time = {}\n", rule,
      fixed(as_figure(job.nodes), 0), job.cluster.empty() ? "unknown" : printable(job.cluster), time_after(0),
      time_after(job.elapsed_s));
  if (!as_omniwatch) text += " --> Duration   = " + fixed(job.elapsed_s, 0) + " secs\n";
  // Asking before the stop is the usual way.
  for (const std::string& reason : job.partial_because) {
    if (job.state != "RUNNING" || std::ssize(summary.nodes) < job.nodes)
      text += " --> Partial: " + printable(reason) + "\n";
  }
  text += "\nGPU Statistics:\n\n" + gpu_table(summary);
  if (const Figure joules = summary.hardware.meters.gpu_joules; joules && !as_omniwatch)
    text += formatted("\nApproximate Total GPU Energy Consumed = {:.2e} kWh\n", *joules / kilowatt_hour_j);
  return text;
}

Failure write_pdf(const Report& report, const std::string& path) {
  static_cast<void>(std::setlocale(LC_CTYPE, "C.UTF-8"));
  const auto bytes = draw_pdf(tell_story(report.summary, report.diagnosis, pdf_table_rows));
  if (!bytes) return bytes.error();
  WholeFile file(path);
  file.write(*bytes);
  return file.finish();
}

int append_to(const std::string& path, const std::string& text) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  return file && write_all(file.get(), text) ? 0 : fail({"cannot write " + path, describe_errno(errno)});
}

int query(const Call& call) {
  const std::int64_t begin_us = monotonic_us();
  if (call.has("--version")) return print("jobcard " JOBCARD_VERSION "\n");
  const std::string job = call.get("--job").value_or("");
  if (job.empty()) return call.mistake("give --job");
  if (call.has("--step") && call.has("--marker")) return call.mistake("give --step or --marker, not both");
  if (const auto interval_us = parse_interval(call.get("--interval").value_or("1")); !interval_us)
    return fail(interval_us.error(), usage_status);

  ReportOptions options;
  // In an array's task, SLURM_JOB_ID is not the id that its recording goes by.
  const auto here = read_job_environment();
  options.target = here && here->components.front().raw_id == job ? here->components.front().id : job;
  Settings settings = load_settings_aloud();
  std::error_code ignored;
  if (const std::string store = omnistat_store();
      !store.empty() && std::filesystem::exists(store + "/" + options.target, ignored))
    settings.dir = store;
  if (const Text step = call.get("--step")) options.target += "." + *step;
  options.mark = call.get("--marker").value_or("");
  const auto report = make_report(options, settings);
  if (!report) return fail(report.error());

  std::string text = report_card(report->summary, call.tool == "query.py");
  const Failure failure = call.has("--pdf") ? write_pdf(*report, *call.get("--pdf")) : std::nullopt;
  text += formatted("--\nQuery execution time = {:.1f} secs\nVersion = jobcard " JOBCARD_VERSION "\n",
                    to_seconds(monotonic_us() - begin_us));
  const int status = call.has("--output") ? append_to(*call.get("--output"), text) : print(text);
  return failure ? fail(*failure) : status;
}

}  // namespace

const StandIn omnistat_query{
    "query.py,omnistat-query", "--job= --step= --marker= --interval= --pdf= --output= -v,--version", false,
    "--job JOB [--step STEP | --marker LABEL] [--pdf FILE]\n"
    "       [--output FILE] [--interval SECONDS] | --version\n\n"
    "As 'jobcard report'. --output appends. Every sample counts, whatever --interval is.\n"
    "For --export, use 'jobcard export'.",
    query};

}  // namespace jobcard
