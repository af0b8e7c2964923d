#include "exports/formats.hpp"
#include "exports/output.hpp"
#include "exports/rows.hpp"
#include "views/record_data.hpp"

namespace jobcard {
namespace {

void add_number(std::string& line, Reading stored, std::int64_t per_unit = 1) {
  if (stored) append_scaled(line, *stored, per_unit);
  line += ',';
}

void add_text(std::string& line, std::string_view text, char end = ',') {
  if (!text.empty()) append_csv_text(line, text);
  line += end;
}

std::string fields_of_file(const JobSummary& summary, const SeriesFile& file) {
  std::string fields;
  add_text(fields, summary.job.id);
  add_text(fields, summary.nodes[file.node].run.node);
  add_text(fields, run_of(file));
  return fields;
}

std::string start_of_lines(const Row& row, const std::string& of_file) {
  std::string start;
  add_number(start, row.time_us, second_us);
  add_number(start, row.unix_us, second_us);
  start.append(of_file).append(row.scope_name) += ',';
  const Entity& entity = row.entity;
  for (const Reading& number : {entity.serial, entity.cpu, entity.gpu, entity.rank, entity.pid, entity.tid})
    add_number(start, number);
  add_text(start, entity.name);
  return start;
}

void add_lines(std::string& text, const Row& row, const std::string& start) {
  for (const auto& [column, stored, least, most] : row.values) {
    const auto per_unit = static_cast<std::int64_t>(shown_unit(column->unit).stored_per_unit);
    const bool is_level = column->over_time == Reduce::level;
    text.append(start).append(column->key) += ',';
    add_number(text, stored, per_unit);
    add_number(text, is_level ? Reading(least) : std::nullopt, per_unit);
    add_number(text, is_level ? Reading(most) : std::nullopt, per_unit);
    text += '\n';
  }
  for (const auto& [column, value] : row.texts) {
    text.append(start).append(column->key).append(",,,,");
    add_text(text, value, '\n');
  }
}

}  // namespace

Failure write_csv(const JobSummary& summary, WholeFile& file, bool shows_progress) {
  std::string text =
      "time_s,unix_s,job,node,run,scope,serial,cpu,gpu,rank,pid,tid,name,metric,value,min,max,text\n";
  std::size_t file_at = SIZE_MAX;
  std::string of_file;
  Failure failure = read_rows(summary, shows_progress, [&](const Row& row) {
    if (std::exchange(file_at, row.file) != row.file)
      of_file = fields_of_file(summary, summary.files[row.file]);
    add_lines(text, row, start_of_lines(row, of_file));
    write_if_full(file, text);
    return !file.failure();
  });
  if (failure) return failure;
  file.write(text);
  return file.finish();
}

}  // namespace jobcard
