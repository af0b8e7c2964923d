// Feeds the parser that FUZZ_PARSER names, and for Slurm's text the card too.

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <ranges>

#include "annotate/config.hpp"
#include "model/cpu_set.hpp"
#include "model/node_lists.hpp"
#include "scheduler/batch_script.hpp"
#include "scheduler/comments.hpp"
#include "scheduler/dump_reader.hpp"
#include "scheduler/job_filter.hpp"
#include "scheduler/values.hpp"
#include "segments/region_tree.hpp"
#include "sources/cpu_times.hpp"
#include "sources/gpus/amd_metrics.hpp"
#include "sources/launch.hpp"
#include "sources/mpi_counts.hpp"
#include "sources/task_files.hpp"
#include "views/card.hpp"
#include "views/data.hpp"

namespace jobcard {
namespace {

void feed_dump(std::string_view text) {
  DumpReader reader(
      [](AccountedJob job) {
        const JobSummary summary = *summarise({{}, std::move(job)});
        const Diagnosis diagnosis = diagnose(summary, {});
        card_text(summary, diagnosis, TextStyle::rich);
        summary_json(summary, diagnosis);
      },
      [](const Error&) {});
  for (const auto line : std::views::split(text, '\n')) reader.add_line(std::string_view(line));
  reader.finish();
}

void feed_slurm_values(std::string_view text) {
  parse_slurm_duration(text);
  parse_slurm_size(text);
  parse_slurm_time(text);
  parse_span_s(text);
  count_array_tasks(text);
  count_on_node(text, 3);
  count_on_all_nodes(text);
  count_hosts(text);
  static_cast<void>(parse_moment(text, 1'700'000'000));
  static_cast<void>(parse_memory_request(text));
  static_cast<void>(parse_time_request(text));
  AccountingRow row;
  row.comment = row.admin_comment = text;
  read_comments(row);
  interpreter_of(text);
  if (const auto wrapped = wrap_script(text, "job", "/bin/jobcard", {});
      wrapped && unwrap_script(*wrapped) != text)
    std::abort();
}

void feed_proc(std::string_view text) {
  parse_stat(text);
  parse_schedstat(text);
  parse_thread_status(text);
  parse_smaps_rollup(text, parse_resident_memory(text).value_or(ResidentMemory{}));
  parse_io(text);
  parse_pids(text);
  parse_cpu_times(text);
  parse_launch(text);
  CpuSet::parse(text);
}

void feed_gpu_metrics(std::string_view table) {
  parse_amd_metrics(table);
  parse_amd_metrics(table, {3, 2});
}

template <class Segment>
const Segment& segment_that_begins_with(std::string_view bytes) {
  static const auto segment = std::make_unique<Segment>();
  static std::size_t used = 0;
  std::memset(static_cast<void*>(segment.get()), 0, used);
  used = bytes.copy(reinterpret_cast<char*>(segment.get()), sizeof(Segment));
  return *segment;
}

void feed_segments(std::string_view bytes) {
  const auto regions = std::as_bytes(std::span(&segment_that_begins_with<RegionSegment>(bytes), 1));
  read_region_totals(regions, 2'000'000);
  read_outer_loops(regions, 2'000'000);
  read_region_nodes(segment_that_begins_with<RegionSegment>(bytes), 2'000'000);
  const auto& mpi = segment_that_begins_with<MpiSegment>(bytes);
  const SegmentClock clock{{1'000'000, 2'000'000}, 0.4, bytes.size() % 2 == 0};
  read_mpi_counts(mpi, clock, clock.now.monotonic_ns);
  read_lane_states(mpi, clock);
  read_recent_calls(mpi, clock);
}

void feed_cali_config(std::string_view text) {
  // `load` opens the files that it names.
  if (!text.contains("load")) static_cast<void>(ConfigReader().read(text, text.size() % 2 == 0));
  ConfigReader().declare(text);
}

}  // namespace
}  // namespace jobcard

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jobcard;
  static const auto feed = [] {
    const std::map<std::string_view, void (*)(std::string_view)> parsers{
        {"dump", feed_dump},         {"slurm_values", feed_slurm_values}, {"proc", feed_proc},
        {"segments", feed_segments}, {"gpu_metrics", feed_gpu_metrics},   {"cali_config", feed_cali_config}};
    const char* const name = std::getenv("FUZZ_PARSER");
    return parsers.at(name != nullptr ? name : "");
  }();
  feed({reinterpret_cast<const char*>(data), size});
  return 0;
}
