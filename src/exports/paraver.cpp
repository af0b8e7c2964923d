#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <list>
#include <tuple>

#include "charts/node_series.hpp"
#include "exports/formats.hpp"
#include "exports/output.hpp"
#include "exports/paraver_files.hpp"
#include "exports/rows.hpp"
#include "exports/sorter.hpp"
#include "model/formatted.hpp"
#include "model/scan.hpp"

namespace jobcard {
namespace {

/// The measures whose highest value in a row is worth a type of its own.
constexpr std::string_view measures_with_peaks = "cpu,memory,gpu,gpu_memory,gpu_power,gpu_temperature";
/// Stands for a state record, whose value is its end.
constexpr std::uint32_t recorded_type = 0;

struct Event {
  std::int64_t time_us;
  std::uint32_t task;
  std::uint32_t type;
  std::int64_t gpu;  ///< Its index, or -1 for the whole node.
  std::int64_t value;

  bool operator<(const Event& other) const {
    // Of one time, Paraver's tools put states first.
    const auto order = [](const Event& event) {
      return std::tuple{event.time_us, event.type != recorded_type, event.task, event.gpu, event.type,
                        event.value};
    };
    return time_us != other.time_us ? time_us < other.time_us : order(*this) < order(other);
  }
};

std::int64_t whole(double value) { return std::llround(std::clamp(value, 0.0, 9e18)); }

/// Gathers the events of a job, node by node, and then writes them by time.
class Trace {
 public:
  explicit Trace(const JobSummary& summary) : summary_(summary) {
    contents_.application = summary.job.id + " " + summary.job.name;
  }

  Failure read() {
    Percentage progress("Reading the series", true);
    std::size_t first_of_node = 0;
    for (std::size_t at = 0; at < summary_.files.size(); ++at) {
      const SeriesFile& file = summary_.files[at];
      const bool begins_node = at == 0 || summary_.files[at - 1].node != file.node;
      if (begins_node) first_of_node = task_ends_us_.size();
      choose_task(file, first_of_node);
      if (begins_node) add_parts(summary_.nodes[file.node]);
      const Failure failure =
          read_measures(summary_.nodes[file.node], file,
                        [&](std::size_t measure, std::int64_t gpu, const Stretch& stretch) {
                          add_measure(measure, gpu, stretch);
                          progress.reach(files_done(summary_, at, stretch.to_s), summary_.files.size());
                        });
      end_state();
      if (failure || events_.failure()) return failure ? failure : events_.failure();
    }
    const bool has_measures =
        contents_.highest_by_type.upper_bound(step_type) != contents_.highest_by_type.end();
    return has_measures ? Failure() : no_rows(summary_);
  }

  Failure write(WholeFile& file) {
    Percentage progress("Writing", true);
    std::string text = header();
    Event last{-1, 0, 0, 0, 0};
    double done = 0;
    events_.drain([&](const Event& event) {
      const bool shares_line = last.type != recorded_type && std::tie(event.time_us, event.task, event.gpu) ==
                                                                 std::tie(last.time_us, last.task, last.gpu);
      if (!shares_line) begin_line(text, event);
      if (event.type != recorded_type) add_field(text, event.type);
      add_field(text, event.value);
      if (event.type == recorded_type) add_field(text, 1);
      last = event;
      write_if_full(file, text);
      progress.reach(++done, events_.size());
      return !file.failure();
    });
    file.write(text + '\n');
    return events_.failure();
  }

  [[nodiscard]] const ParaverContents& contents() const { return contents_; }

 private:
  /// Recordings that follow one another on a node share a task.
  void choose_task(const SeriesFile& file, std::size_t first_of_node) {
    const std::int64_t begin_us = std::max<std::int64_t>(file.begin_us + file.shift_us, 0);
    std::size_t task = first_of_node;
    while (task < task_ends_us_.size() && task_ends_us_[task] >= begin_us) ++task;
    if (task == task_ends_us_.size()) {
      task_ends_us_.push_back(0);
      const std::string& node = summary_.nodes[file.node].run.node;
      contents_.tasks.push_back(
          {task == first_of_node ? node : formatted("{} ({})", node, task - first_of_node + 1)});
    }
    task_ = static_cast<std::uint32_t>(task);
    ends_us_.clear();
  }

  void add_event(std::int64_t time_us, std::uint32_t type, std::int64_t gpu, std::int64_t value) {
    events_.add({time_us, task_, type, gpu, value});
    end_us_ = std::max(end_us_, time_us);
    std::int64_t& highest = contents_.highest_by_type[type];
    highest = std::max(highest, value);
  }

  /// As in EAR's traces, a value stands at the end of its time, and a 0 ends a time without one.
  void add_measure(std::size_t position, std::int64_t gpu, const Stretch& stretch) {
    const Measure& measure = all_measures()[position];
    const std::int64_t from_us = whole(stretch.from_s * 1e6);
    const std::int64_t to_us = whole(stretch.to_s * 1e6);
    std::int64_t& known_until_us = ends_us_.try_emplace({position, gpu}, -1).first->second;
    if (to_us <= std::max(from_us, known_until_us) || !std::isfinite(stretch.mean + stretch.most)) return;
    for (const bool is_peak : {false, true}) {
      if (is_peak && !list_contains(measures_with_peaks, measure.id)) break;
      const std::uint32_t type = type_of_measure(position, is_peak);
      if (from_us > known_until_us) add_event(from_us, type, gpu, 0);
      // To Paraver 0 is no value, so a measured zero becomes the least that there is.
      add_event(
          to_us, type, gpu,
          std::max<std::int64_t>(whole((is_peak ? stretch.most : stretch.mean) * scale_of(measure)), 1));
    }
    known_until_us = to_us;
    task_ends_us_[task_] = std::max(task_ends_us_[task_], to_us);
    std::vector<std::int64_t>& gpus = contents_.tasks[task_].gpus;
    const auto place = std::ranges::lower_bound(gpus, gpu);
    if (gpu >= 0 && (place == gpus.end() || *place != gpu)) gpus.insert(place, gpu);
    if (measure.of_job != nullptr) extend_state(from_us, to_us);
  }

  void extend_state(std::int64_t from_us, std::int64_t to_us) {
    if (state_us_ && from_us > state_us_->second) end_state();
    state_us_ = {state_us_ ? state_us_->first : from_us, to_us};
  }

  void end_state() {
    if (state_us_) events_.add({state_us_->first, task_, recorded_type, -1, state_us_->second});
    state_us_.reset();
  }

  /// Marks follow one another. Where steps overlap, the one that began last is shown.
  void add_parts(const Snapshot& node) {
    for (const auto& [kind, type] : {std::pair{PartKind::mark, mark_type}, {PartKind::step, step_type}}) {
      std::map<std::int64_t, std::vector<const PartRecord*>> changes;
      for (const PartRecord& part : node.parts) {
        const std::int64_t start_us = std::max<std::int64_t>(part.start_us.value_or(0), 0);
        if (part.kind != static_cast<std::int64_t>(kind) || part.time_us <= Reading(start_us)) continue;
        changes[start_us].push_back(&part);
        changes[*part.time_us].push_back(&part);
      }
      std::vector<const PartRecord*> open;
      for (const auto& [time_us, parts] : changes) {
        for (const PartRecord* part : parts) {
          if (std::erase(open, part) == 0) open.push_back(part);
        }
        add_event(time_us, type, -1, open.empty() ? 0 : value_of_name(type, open.back()->name));
      }
    }
  }

  std::int64_t value_of_name(std::uint32_t type, const std::string& name) {
    std::vector<std::string>& names = contents_.names_by_type[type];
    const auto [entry, is_new] = values_.try_emplace({type, name}, std::ssize(names) + 1);
    if (is_new) names.push_back(name);
    return entry->second;
  }

  [[nodiscard]] std::string header() const {
    const std::time_t start_s = summary_.job.start_unix_us.value_or(0) / second_us;
    std::tm start{};
    ::localtime_r(&start_s, &start);
    std::string text =
        formatted("#Paraver ({:%d/%m/%y at %H:%M}):{}:0:1:{}(", start, end_us_, task_ends_us_.size());
    for (const ParaverTask& task : contents_.tasks)
      text += formatted("{}:1,", std::max<std::size_t>(task.gpus.size(), 1));
    text.back() = ')';
    return text;
  }

  static void add_field(std::string& text, std::int64_t number) { append_scaled(text += ':', number); }

  /// A task's first thread also has the events of the whole node.
  void begin_line(std::string& text, const Event& event) const {
    const std::vector<std::int64_t>& gpus = contents_.tasks[event.task].gpus;
    text += event.type == recorded_type ? "\n1:0:1" : "\n2:0:1";
    add_field(text, event.task + 1);
    add_field(text, std::ranges::lower_bound(gpus, event.gpu) - gpus.begin() + 1);
    add_field(text, event.time_us);
  }

  const JobSummary& summary_;
  ParaverContents contents_;
  Sorter<Event> events_;
  std::vector<std::int64_t> task_ends_us_;
  std::map<std::pair<std::uint32_t, std::string>, std::int64_t> values_;
  std::int64_t end_us_ = 0;
  // Of the file that is being read:
  std::uint32_t task_ = 0;
  std::map<std::pair<std::size_t, std::int64_t>, std::int64_t> ends_us_;  ///< By measure and GPU.
  std::optional<std::pair<std::int64_t, std::int64_t>> state_us_;
};

std::string note_on_size(const ParaverContents& contents) {
  std::size_t threads = 0;
  for (const ParaverTask& task : contents.tasks) threads += std::max<std::size_t>(task.gpus.size(), 1);
  if (threads <= UINT16_MAX) return "";
  return formatted(
      "the trace has {} rows. Paraver shows more than 65535 only if it was built with "
      "--enable-extended-objects.",
      threads);
}

}  // namespace

Result<std::string> write_paraver(const JobSummary& summary, const std::string& stem) {
  std::list<WholeFile> files;
  if (const Failure& failure = files.emplace_back(stem + ".prv").failure()) return *failure;
  Trace trace(summary);
  if (const Failure failure = trace.read()) return *failure;
  const ParaverContents& contents = trace.contents();
  for (const auto& [ending, text] : {std::pair{".pcf", paraver_pcf(contents)},
                                     {".row", paraver_row(contents)},
                                     {".cpu.cfg", paraver_cfg(contents, false)},
                                     {".gpu.cfg", paraver_cfg(contents, true)}}) {
    if (!text.empty()) files.emplace_back(stem + ending).write(text);
  }
  if (const Failure failure = trace.write(files.front())) return *failure;
  // They belong together, so none appears before all are stored.
  for (const auto step : {&WholeFile::store, &WholeFile::finish}) {
    for (WholeFile& file : files) {
      if (const Failure failure = (file.*step)()) return *failure;
    }
  }
  return note_on_size(contents);
}

}  // namespace jobcard
