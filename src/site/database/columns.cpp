#include "site/database/columns.hpp"

#include <clocale>

#include "analysis/amounts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "model/time_text.hpp"
#include "views/acct.hpp"

namespace jobcard::database {
namespace {

void add_energy(Columns& columns, EnergySummary& energy) {
  columns.insert(columns.end(), {{"energy_joules", &energy.joules, Kind::joules},
                                 {"energy_source", &energy.source},
                                 {"energy_scope", &energy.scope},
                                 {"energy_is_estimate", &energy.is_estimate}});
}

std::string text_of(const std::string& text, Kind /*kind*/) { return stored_text(text); }
std::string text_of(bool flag, Kind /*kind*/) { return flag ? "t" : "f"; }
std::string text_of(Figure figure, Kind /*kind*/) { return figure ? formatted("{}", *figure) : ""; }
std::string text_of(Reading reading, Kind kind) {
  if (!reading) return "";
  return kind == Kind::date_s ? stored_date(*reading) : std::to_string(*reading);
}

void read(std::string& text, std::string_view field) { text = field; }
void read(bool& flag, std::string_view field) { flag = field == "t"; }
template <class Number>
void read(std::optional<Number>& number, std::string_view field) {
  number = parse_number<Number>(field);
}

std::pair<double, double> range_of(Kind kind, const AccountingRow& job) {
  // A collector outlives its job by Slurm's KillWait at most, and clocks differ.
  constexpr double slack_s = 600;
  constexpr double most_watts_a_node = 50e3;
  const double start_s = as_figure(job.start_unix_s).value_or(0) - slack_s;
  const double end_s = as_figure(job.end_unix_s).value_or(0) + slack_s;
  const double hours = (as_seconds(job.elapsed_us).value_or(0) + 2) / 3600;
  const double nodes = as_figure(job.nodes).value_or(0);
  switch (kind) {
    case Kind::moment_us:
      return {1e6 * start_s, 1e6 * end_s};
    case Kind::seconds:
      return {0, end_s - start_s};
    case Kind::nodes:
      return {1, nodes};
    case Kind::core_hours:
      return {0, as_figure(job.cpus).value_or(0) * hours};
    case Kind::gpu_hours:
      return {0, as_figure(job.gpus).value_or(0) * hours};
    case Kind::joules:
      return {0, most_watts_a_node * nodes * (end_s - start_s)};
    case Kind::percent:
      return {0, 200};
    default:
      return {0, 1e15};
  }
}

template <class Number>
bool drop_outside(std::optional<Number>* const* number, std::pair<double, double> range) {
  if (number == nullptr || !**number) return false;
  const auto value = static_cast<double>(***number);
  // PostgreSQL refuses arithmetic that underflows.
  if (value >= range.first && value <= range.second && (value == 0 || value > 1e-100)) return false;
  (*number)->reset();
  return true;
}

}  // namespace

Columns columns_in(AccountingRow& job) {
  return {{"cluster", &job.cluster},
          {"raw_id", &job.raw_id},
          {"submitted", &job.submit_unix_s, Kind::date_s},
          {"job_id", &job.id},
          {"owner", &job.user},
          {"account", &job.account},
          {"partition", &job.partition},
          {"name", &job.name},
          {"state", &job.state},
          {"exit_code", &job.exit_code},
          {"started", &job.start_unix_s, Kind::date_s},
          {"ended", &job.end_unix_s, Kind::date_s},
          {"limit_us", &job.limit_us},
          {"nodes", &job.nodes},
          {"cpus", &job.cpus},
          {"gpus", &job.gpus},
          {"memory_bytes", &job.memory_bytes}};
}

Columns columns_in(Use& use) {
  Columns columns{{"recorded", &use.recorded},
                  {"elapsed_s", &use.elapsed_s, Kind::seconds},
                  {"cpu_s", &use.cpu_s},
                  {"unused_core_hours", &use.unused_core_hours, Kind::core_hours},
                  {"memory_peak_bytes", &use.memory_peak_bytes},
                  {"watched_gpu_hours", &use.watched_gpu_hours, Kind::gpu_hours},
                  {"unused_gpu_hours", &use.unused_gpu_hours, Kind::gpu_hours}};
  add_energy(columns, use.energy);
  return columns;
}

Columns columns_in(JobSummary::Member& step) {
  return {{"step", &step.id},
          {"name", &step.name},
          {"state", &step.state},
          {"cpus", &step.cpus},
          {"elapsed_s", &step.elapsed_s, Kind::seconds},
          {"cpu_s", &step.cpu_s},
          {"memory_peak_bytes", &step.memory_peak_bytes}};
}

Columns columns_in(AcctRow& row) {
  Columns columns{{"step", &row.step},
                  {"application", &row.application},
                  {"has_probe", &row.has_probe},
                  {"nodes", &row.nodes, Kind::nodes},
                  {"start_unix_us", &row.start_unix_us, Kind::moment_us},
                  {"elapsed_s", &row.elapsed_s, Kind::seconds},
                  {"io_bytes_per_s", &row.io_bytes_per_s},
                  {"mpi_percent", &row.mpi_percent, Kind::percent}};
  add_energy(columns, row.energy);
  for (const auto& [name, figure] : acct_meter_figures) {
    const Kind kind = name.ends_with("_joules") ? Kind::joules : Kind::other;
    columns.push_back({name, &(row.meters.*figure), name.ends_with("_percent") ? Kind::percent : kind});
  }
  return columns;
}

std::string names_of(const Columns& columns) {
  std::string names;
  for (const TableColumn& column : columns) names.append(names.empty() ? "" : ", ").append(column.name);
  return names;
}

Fields encode(const Columns& columns) {
  Fields fields;
  for (const TableColumn& column : columns)
    fields.push_back(std::visit([&](auto* member) { return text_of(*member, column.kind); }, column.member));
  return fields;
}

void decode(std::span<const std::string> fields, const Columns& columns) {
  for (std::size_t at = 0; at < std::min(fields.size(), columns.size()); ++at)
    std::visit([&](auto* member) { read(*member, fields[at]); }, columns[at].member);
}

std::string_view drop_implausible(const Columns& columns, const AccountingRow& job) {
  std::string_view dropped;
  for (const TableColumn& column : columns) {
    const auto range = range_of(column.kind, job);
    if (drop_outside(std::get_if<Reading*>(&column.member), range) ||
        drop_outside(std::get_if<Figure*>(&column.member), range))
      dropped = column.name;
  }
  return dropped;
}

std::string stored_text(std::string_view text) {
  constexpr std::size_t most_bytes = 1024;  // An index takes no entry over 2,700.
  static auto* const utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  static auto* const ascii = ::newlocale(LC_CTYPE_MASK, "C", nullptr);
  auto* const before = ::uselocale(utf8 != nullptr ? utf8 : ascii);
  std::string result = printable(text.substr(0, most_bytes));
  ::uselocale(before);
  return result;
}

std::string stored_date(std::int64_t unix_s) {
  return format_time(unix_s * second_us, "%Y-%m-%dT%H:%M:%SZ", true);
}

std::string line_of(std::string_view tag, const Fields& fields) {
  std::string line(tag);
  for (const std::string& field : fields) line += '\t' + field;
  return line + '\n';
}

Fields split(std::string_view text, char separator) {
  Fields fields(static_cast<std::size_t>(std::count(text.begin(), text.end(), separator)) + 1);
  for (std::string& field : fields) field = take_until(text, separator);
  return fields;
}

}  // namespace jobcard::database
