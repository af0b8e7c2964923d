#include "exports/paraver_files.hpp"

#include "model/formatted.hpp"
#include "model/printable.hpp"

namespace jobcard {
namespace {

constexpr std::uint32_t first_mean_type = 1000;
constexpr std::uint32_t first_peak_type = 2000;

bool is_in_bytes(const Measure& measure) {
  return measure.quantity == Quantity::bytes || measure.quantity == Quantity::bytes_per_s;
}

const Measure* measure_of(std::uint32_t type) {
  return type < first_mean_type ? nullptr : &all_measures()[type % first_mean_type];
}

std::string_view unit_of(const Measure& measure) {
  if (measure.quantity == Quantity::plain) return measure.unit == "°C" ? "C" : measure.unit;
  if (measure.quantity == Quantity::percent) return "%";
  return measure.quantity == Quantity::bytes ? "MB" : "MB/s";
}

std::string title_of(std::uint32_t type) {
  const Measure* const measure = measure_of(type);
  if (measure == nullptr) return type == mark_type ? "Mark" : "Step";
  const std::string_view unit = unit_of(*measure);
  return formatted("{}{}{}", measure->title, type >= first_peak_type ? ", highest" : "",
                   unit.empty() ? "" : formatted(" [{}]", unit));
}

std::string label_of(std::uint32_t type) {
  return title_of(type) + (measure_of(type) != nullptr ? " x 1000000" : "");
}

/// Paraver takes a line that starts with # for a comment, and drops a label that is blank.
std::string name_line(const std::string& name) {
  const std::size_t first = name.find_first_not_of(' ');
  return first == 0 && name[0] != '#' ? printable(name) + '\n' : '"' + printable(name) + "\"\n";
}

std::string window(std::size_t number, std::uint32_t type, std::int64_t highest) {
  const Measure* const measure = measure_of(type);
  const bool is_measure = measure != nullptr;
  const double top = static_cast<double>(highest) / (is_measure ? paraver_scale : 1);
  return formatted(
      R"(
< NEW DISPLAYING WINDOW {title} >
window_name {title}
window_type single
window_id {number}
window_position_x {place}
window_position_y {place}
window_width 900
window_height 200
window_comm_lines_enabled false
window_flags_enabled false
window_noncolor_mode true
{colours}window_units Seconds
window_maximum_y {top:.6f}
window_minimum_y 0.000000
window_compute_y_max false
window_level {level}
window_scale_relative 1.0
window_end_time_relative 1.0
window_object appl {{ 1, {{ All }} }}
window_begin_time_relative 0.0
window_open {open}
window_drawmode draw_maximum
window_drawmode_rows draw_maximum
window_selected_functions {{ 5, {{ {{appl, Adding}}, {{task, Adding}}, {{thread, {function}}}, {{evt_type, =}}, {{evt_value, All}} }} }}
{division}window_filter_module evt_type 1 {type}
window_filter_module evt_type_label 1 "{label}"
)",
      fmt::arg("title", title_of(type)), fmt::arg("number", number), fmt::arg("place", 30 * number),
      fmt::arg("colours", is_measure ? "window_color_mode window_in_null_gradient_mode\n" : ""),
      fmt::arg("top", is_measure && measure->quantity == Quantity::percent ? std::max(top, 100.0) : top),
      fmt::arg("level", is_measure && measure->of_gpu != nullptr ? "thread" : "task"),
      fmt::arg("open", !is_measure || (measure->is_main && type < first_peak_type)),
      fmt::arg("function", is_measure ? "Next Evt Val" : "Last Evt Val"),
      fmt::arg("division", is_measure ? "window_compose_functions { 1, { {compose_thread, Div} } }\n"
                                        "window_semantic_module compose_thread Div { 1, { 1 1000000.0 } }\n"
                                      : ""),
      fmt::arg("type", type), fmt::arg("label", label_of(type)));
}

}  // namespace

std::uint32_t type_of_measure(std::size_t measure, bool is_peak) {
  return (is_peak ? first_peak_type : first_mean_type) + static_cast<std::uint32_t>(measure);
}

double scale_of(const Measure& measure) { return is_in_bytes(measure) ? 1 : paraver_scale; }

std::string paraver_pcf(const ParaverContents& contents) {
  std::string text = "DEFAULT_OPTIONS\n\nLEVEL TASK\nUNITS SEC\n\nSTATES\n0 Not recorded\n1 Recorded\n";
  for (const auto& [type, highest] : contents.highest_by_type) {
    text += formatted("\nEVENT_TYPE\n0 {} {}\n", type, label_of(type));
    const auto names = contents.names_by_type.find(type);
    if (names == contents.names_by_type.end()) continue;
    text += "VALUES\n0 End\n";
    for (std::size_t at = 0; at < names->second.size(); ++at)
      text += formatted("{} {}", at + 1, name_line(names->second[at]));
  }
  return text;
}

std::string paraver_row(const ParaverContents& contents) {
  std::string tasks;
  std::string threads;
  std::size_t thread_count = 0;
  for (const ParaverTask& task : contents.tasks) {
    tasks += name_line(task.name);
    if (task.gpus.empty()) threads += name_line(task.name);
    for (const std::int64_t gpu : task.gpus) threads += name_line(formatted("{} GPU {}", task.name, gpu));
    thread_count += std::max<std::size_t>(task.gpus.size(), 1);
  }
  return formatted("LEVEL APPL SIZE 1\n{}\nLEVEL TASK SIZE {}\n{}\nLEVEL THREAD SIZE {}\n{}",
                   name_line(contents.application), contents.tasks.size(), tasks, thread_count, threads);
}

std::string paraver_cfg(const ParaverContents& contents, bool of_gpus) {
  std::string windows;
  std::size_t count = 0;
  for (const auto& [type, highest] : contents.highest_by_type) {
    const Measure* const measure = measure_of(type);
    if ((measure != nullptr && measure->of_gpu != nullptr) == of_gpus)
      windows += window(++count, type, highest);
  }
  if (count == 0) return "";
  return formatted("#ParaverCFG\nConfigFile.Version: 3.4\nConfigFile.NumWindows: {}\n{}", count, windows);
}

}  // namespace jobcard
