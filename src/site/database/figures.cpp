#include "site/database/figures.hpp"

#include <cmath>
#include <set>

#include "analysis/accounted_use.hpp"
#include "inquiry/job_files.hpp"
#include "model/scan.hpp"
#include "recording/store.hpp"

namespace jobcard::database {
namespace {

using Step = JobSummary::Member;

Use use_of(const JobSummary& card, const AccountingRow& job) {
  Use use{!card.nodes.empty(),
          card.job.elapsed_s,
          card.cpu.used_s,
          card.cpu.unused_core_hours,
          card.memory.peak_bytes,
          {},
          {},
          card.energy};
  Figure gpus = as_figure(job.gpus);
  Figure seconds = use.elapsed_s;
  if (const auto& seen = card.hardware.gpus; !seen.empty()) {
    // A recording speaks only for the GPUs and the time that it saw.
    const auto is_read = [](const GpuSummary& gpu) {
      return gpu.figures.mean.utilization_millipercent.has_value();
    };
    gpus = std::min(gpus, as_figure(std::count_if(seen.begin(), seen.end(), is_read)));
    seconds = std::min(seconds, card.hardware.meters.span_s);
  }
  if (const Figure percent = card.efficiency.gpu_percent; percent && gpus > Figure(0)) {
    use.watched_gpu_hours = ratio(product(gpus, seconds), 3600);
    use.unused_gpu_hours = product(use.watched_gpu_hours, std::max(1 - *percent / 100, 0.0));
  }
  return use;
}

AcctRow accounted_row(const AccountedJob& job, const AccountingRow& row) {
  const JobSummary card = *summarise({{}, AccountedJob{row, {}}});
  return {.step = std::string(row.step().empty() ? script_step : row.step()),
          .application = job.job.name,
          .nodes = card.job.nodes,
          .start_unix_us = card.job.start_unix_us,
          .elapsed_s = as_seconds(row.elapsed_us),
          .energy = card.energy};
}

/// Sifts what a recording's reader has said.
class Sieve {
 public:
  Sieve(Figures& figures, const AccountedJob& job) : figures_(figures), job_(job.job) {
    for (const AccountingRow& step : job.steps) unlisted_steps_.emplace(step.step());
    for (Step& step : figures.steps) steps_[step.id] = &step;
  }

  void add(std::string_view line) {
    constexpr std::size_t longest_line = 16 * kibibyte;
    line = line.substr(0, longest_line);
    const std::string_view tag = take_until(line, '\t');
    const Fields fields = split(line, '\t');
    if (tag == "problem") figures_.problem = fields.front();
    if (tag == "use") add_use(record_of<Use>(fields));
    if (tag == "step") add_step(record_of<Step>(fields));
    if (tag == "acct") add_row(record_of<AcctRow>(fields));
  }

 private:
  bool is_plausible(const Columns& columns) {
    const std::string_view dropped = drop_implausible(columns, job_);
    if (!dropped.empty()) note_implausible(dropped);
    return dropped.empty();
  }

  void note_implausible(std::string_view name) {
    figures_.problem = "the recording's " + std::string(name) + " does not fit what Slurm gave the job.";
  }

  void add_use(Use use) {
    if (std::abs(use.elapsed_s.value_or(-2) - as_seconds(job_.elapsed_us).value_or(0)) > 1.1)
      return note_implausible("time");
    if (use.unused_gpu_hours > use.watched_gpu_hours) return note_implausible("GPU time");
    if (is_plausible(columns_in(use))) figures_.use = std::move(use);
  }

  void add_step(Step seen) {
    const auto step = steps_.find(seen.id);
    if (step == steps_.end() || !is_plausible(columns_in(seen))) return;
    step->second->elapsed_s = seen.elapsed_s;
    step->second->cpu_s = seen.cpu_s;
    step->second->memory_peak_bytes = seen.memory_peak_bytes;
  }

  void add_row(AcctRow row) {
    if (unlisted_steps_.erase(row.step) == 0) return note_implausible("list of steps");
    is_plausible(columns_in(row));
    if (!has_rows_) figures_.acct_rows.clear();
    figures_.use.recorded = has_rows_ = true;
    figures_.acct_rows.push_back(std::move(row));
  }

  Figures& figures_;
  const AccountingRow& job_;
  std::set<std::string> unlisted_steps_{std::string(script_step)};
  std::map<std::string, Step*> steps_;
  bool has_rows_ = false;
};

}  // namespace

Figures accounted_figures(const AccountedJob& job) {
  JobSummary card = *summarise({{}, job});
  Figures figures{use_of(card, job.job), std::move(card.steps), {accounted_row(job, job.job)}, {}};
  for (const AccountingRow& step : job.steps) {
    if (parse_integer(step.step()) && !is_own_step(step))
      figures.acct_rows.push_back(accounted_row(job, step));
  }
  // The owner writes the job's comment, and meters fail.
  drop_implausible(columns_in(figures.use), job.job);
  for (AcctRow& row : figures.acct_rows) drop_implausible(columns_in(row), job.job);
  return figures;
}

std::string describe_problem(const Error& problem) {
  return line_of("problem", {stored_text(problem.message())});
}

std::string describe_recording(const AccountedJob& job, const std::string& store) {
  const auto paths = list_recordings(store + "/" + job.job.id);
  auto files = paths ? read_files(*paths, Depth::all_threads) : paths.error();
  if (!files) return describe_problem(files.error());
  std::string lines =
      files->size() < paths->size() ? describe_problem({"not all of its files can be read"}) : "";
  Evidence evidence = evidence_of_attempt({std::move(*files)}, job);
  if (evidence.recordings.empty()) return lines;
  for (const std::string& step : acct_steps(evidence.recordings)) {
    if (const auto row = acct_row(evidence.recordings, step)) lines += line_of("acct", fields_of(*row));
  }
  const JobSummary card = *summarise(std::move(evidence));
  for (const Step& step : card.steps) lines += line_of("step", fields_of(step));
  // Where Slurm has no CPU time, the card of a partial recording is of that part and not of the allocation.
  const bool is_whole =
      card.requested.cpus == job.job.cpus &&
      std::abs(card.job.elapsed_s.value_or(0) - as_seconds(job.job.elapsed_us).value_or(0)) < 1.1;
  return is_whole ? lines + line_of("use", fields_of(use_of(card, job.job))) : lines;
}

void take_recorded(Figures& figures, std::string_view lines, const AccountedJob& job) {
  Sieve sieve(figures, job);
  while (!lines.empty()) sieve.add(take_until(lines, '\n'));
}

}  // namespace jobcard::database
