#include "analysis/nodes.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "analysis/part.hpp"
#include "analysis/stretches.hpp"
#include "model/catalogue.hpp"

namespace jobcard {
namespace {

/// Counters are summed if `counters_add`; everything else keeps the larger.
void fold_in(JobRecord& total, const JobRecord& more, bool counters_add) {
  if (more.memory_peak_bytes > total.memory_peak_bytes) total.peak_method = more.peak_method;
  const JobRecord& busier = more.cpu_us > total.cpu_us ? more : total;
  const std::pair split{busier.user_us, busier.system_us};
  for (const Metric<JobRecord>& metric : Catalogue<JobRecord>::metrics) {
    Reading& value = total.*metric.number;
    if (counters_add && metric.over_time == Reduce::increase) {
      add_known(value, more.*metric.number);
    } else if (metric.number != &JobRecord::peak_method) {
      value = std::max(value, more.*metric.number);
    }
  }
  if (!counters_add) std::tie(total.user_us, total.system_us) = split;
}

void fold_in_levels(Snapshot& total, const Snapshot& more) {
  fold_in(total.job_levels.mean, more.job_levels.mean, false);
  fold_in(total.job_levels.maximum, more.job_levels.maximum, false);
  add_known(total.run.rows_dropped, more.run.rows_dropped);
}

bool has_failed(const RunRecord& run) { return run.signal || run.exit_code > Reading(0); }

std::int64_t start_of(const Snapshot& snapshot) { return snapshot.run.start_unix_us.value_or(0); }

/// Makes serials unique among all files, which keeps threads with their processes.
void renumber(Snapshot& snapshot, std::int64_t file_number) {
  constexpr std::int64_t serials_per_file = std::int64_t{1} << 36;
  const auto shift = [&](Reading& serial) { add_known(serial, file_number * serials_per_file); };
  for (ProcessRecord& process : snapshot.processes) shift(process.serial);
  for (ThreadRecord& thread : snapshot.threads) {
    shift(thread.serial);
    shift(thread.process_serial);
  }
}

/// A process that lived through two recordings is in both; the later knows more.
template <class Record>
void append_new(std::vector<Record>& rows, std::vector<Record>& earlier, Reading Record::* id) {
  std::multimap<Reading, Reading> starts;
  for (const Record& row : rows) starts.emplace(row.*id, row.start_us);
  for (Record& row : earlier) {
    const auto [first, last] = starts.equal_range(row.*id);
    const auto same = [&](const auto& known) {
      return std::abs(known.second.value_or(0) - row.start_us.value_or(0)) < second_us;
    };
    if (std::none_of(first, last, same)) rows.push_back(std::move(row));
  }
}

/// A single command's file is also its step's, so it gets a row among the steps.
void list_as_step(Snapshot& command, std::int64_t shift_us) {
  if (command.run.step.empty()) return;
  const JobRecord& job = command.job;
  command.parts.push_back({shift_us + elapsed_us(command).value_or(0),
                           {},
                           static_cast<std::int64_t>(PartKind::step),
                           command.run.step,
                           shift_us,
                           command.run.end_us ? Reading(1) : std::nullopt,
                           job.cpu_us,
                           job.user_us,
                           job.memory_peak_bytes,
                           job.read_bytes,
                           job.written_bytes,
                           job.oom_kills,
                           job.own_cpu_us});
}

/// The most that commands which ran at the same time can have needed together.
Reading peak_of_overlapping(const std::vector<Snapshot>& files) {
  std::multimap<std::int64_t, std::int64_t> changes_bytes;
  for (const Snapshot& file : files) {
    if (file.run.joined_us || !file.job.memory_peak_bytes) continue;
    changes_bytes.emplace(start_of(file), *file.job.memory_peak_bytes);
    changes_bytes.emplace(start_of(file) + elapsed_us(file).value_or(0), -*file.job.memory_peak_bytes);
  }
  Reading level_bytes;
  Reading peak_bytes;
  for (const auto& [time_us, change_bytes] : changes_bytes) {
    add_known(level_bytes, change_bytes);
    peak_bytes = std::max(peak_bytes, level_bytes);
  }
  return peak_bytes;
}

/// The job's cgroup keeps what earlier recordings cost, which a later collector cannot tell from the job's.
void charge_earlier_recordings_to_us(std::vector<Snapshot>& files) {
  std::int64_t earlier_us = 0;
  for (Snapshot& file : files) {
    JobRecord& job = file.job;
    if (!file.run.joined_us) continue;
    const std::int64_t ours_us = std::min(earlier_us, job.cpu_us.value_or(0));
    earlier_us = std::min(earlier_us + std::max<std::int64_t>(job.own_cpu_us.value_or(0), 0), INT64_MAX / 2);
    if (ours_us <= 0 || job.cpu_source != static_cast<std::int64_t>(UsageSource::cgroup)) continue;
    job.cpu_us = *job.cpu_us - ours_us;
    add_known(job.own_cpu_us, ours_us);
    if (!job.user_us) continue;
    // Reading files and starting programs is mostly the kernel's work.
    job.user_us = std::min(job.user_us, job.cpu_us);
    job.system_us = *job.cpu_us - *job.user_us;
  }
}

/// A whole job's counters run from its start, so the largest holds. Those of commands and marks add up.
JobRecord merge_totals(const std::vector<Snapshot>& files) {
  JobRecord of_job;
  JobRecord of_commands;
  for (const Snapshot& file : files)
    fold_in(file.run.joined_us ? of_job : of_commands, file.job, !file.run.joined_us);
  if (const Reading together_bytes = peak_of_overlapping(files);
      together_bytes > of_commands.memory_peak_bytes) {
    of_commands.memory_peak_bytes = together_bytes;
    of_commands.peak_method = static_cast<std::int64_t>(PeakMethod::sum_of_commands);
  }
  fold_in(of_job, of_commands, false);
  return of_job;
}

void take_lists(Snapshot& last, Snapshot& earlier) {
  fold_in_levels(last, earlier);
  append_new(last.processes, earlier.processes, &ProcessRecord::pid);
  append_new(last.threads, earlier.threads, &ThreadRecord::tid);
  Snapshot::for_each_profile([&](auto list) {
    (last.*list).insert((last.*list).end(), (earlier.*list).begin(), (earlier.*list).end());
  });
  for (PartRecord& part : earlier.parts) {
    // The script's step is in every recording of the job, and the last has all of it but its peak.
    if (!part.ended && part.kind == static_cast<std::int64_t>(PartKind::step) && earlier.run.joined_us) {
      part.time_us = part.start_us;
      part.cpu_us = part.user_us = part.read_bytes = part.written_bytes = std::nullopt;
      part.ended = 1;
    }
    last.parts.push_back(std::move(part));
  }
  last.run.requested_cpus = std::max(last.run.requested_cpus, earlier.run.requested_cpus);
  last.run.nodes = std::max(last.run.nodes, earlier.run.nodes);
  if (has_failed(earlier.run) || earlier.run.command_failed) last.run.command_failed = 1;
  if (earlier.run.joined_us) last.run.joined_us = std::min(last.run.joined_us, earlier.run.joined_us);
}

/// A recording has no I/O of steps that ended before it began, but the earlier ones do.
void raise_io_to_steps(Snapshot& node) {
  Reading read_bytes;
  Reading written_bytes;
  for (const PartRecord& part : node.parts) {
    if (part.kind != static_cast<std::int64_t>(PartKind::step)) continue;
    add_known(read_bytes, part.read_bytes);
    add_known(written_bytes, part.written_bytes);
  }
  node.job.read_bytes = std::max(node.job.read_bytes, read_bytes);
  node.job.written_bytes = std::max(node.job.written_bytes, written_bytes);
}

/// `files` are in the order in which they were started.
Snapshot merge_files(std::vector<Snapshot>& files, bool narrowed) {
  const auto whole_job = std::ranges::find_if(
      std::views::reverse(files), [](const Snapshot& file) { return file.run.joined_us.has_value(); });
  const bool has_whole_job = whole_job != files.rend();
  Snapshot& last = has_whole_job ? *whole_job : files.back();
  const std::int64_t origin_us = start_of(has_whole_job ? last : files.front());
  std::int64_t length_us = 0;
  for (Snapshot& file : files) {
    const std::int64_t own_us = elapsed_us(file).value_or(0);
    length_us = narrowed && !has_whole_job ? length_us + own_us
                                           : std::max(length_us, start_of(file) - origin_us + own_us);
    if (!file.run.joined_us && !narrowed) list_as_step(file, start_of(file) - origin_us);
    for (RankRecord& rank : file.ranks) {
      add_known(rank.start_us, start_of(file) - origin_us);
      if (rank.step.empty()) rank.step = file.run.step;
    }
  }
  if (files.size() == 1) return std::move(last);

  if (!narrowed) charge_earlier_recordings_to_us(files);
  const JobRecord totals = merge_totals(files);
  merge_hardware(last, files);
  TimelineSum timeline(narrowed ? 0 : length_us);
  std::vector<TimelineRecord> of_whole_job;
  for (Snapshot& file : files) {
    if (file.run.joined_us)
      of_whole_job.insert(of_whole_job.end(), file.timeline.begin(), file.timeline.end());
    if (!has_whole_job) timeline.add(file.timeline, start_of(file) - origin_us);
    if (&file != &last) take_lists(last, file);
  }
  timeline.add(of_whole_job, 0);
  last.timeline = timeline.points();
  last.job = totals;
  last.job.time_us = length_us;
  raise_io_to_steps(last);
  if (last.run.end_us) last.run.end_us = length_us;
  last.run.start_unix_us = origin_us;
  return std::move(last);
}

/// What a file's series need of it, before it is narrowed and merged.
struct Origin {
  std::string path;
  std::int64_t start_unix_us;
  Reading joined_us;
  Reading selection_ends_us{};
};

Origin origin_of(const Recording& recording, const std::optional<Selection>& selection) {
  Origin origin{recording.path, start_of(recording.snapshot), recording.snapshot.run.joined_us};
  for (const PartRecord& part : recording.snapshot.parts) {
    if (selection && part.kind == static_cast<std::int64_t>(selection->kind) && part.name == selection->name)
      origin.selection_ends_us = std::max(origin.selection_ends_us, part.time_us);
  }
  return origin;
}

/// A whole job's recording has its single commands too.
void list_series(std::vector<SeriesFile>& files, std::vector<Origin>& origins, std::size_t node,
                 std::int64_t start_unix_us) {
  const bool has_whole_job =
      std::ranges::any_of(origins, [](const Origin& origin) { return origin.joined_us.has_value(); });
  for (Origin& origin : origins) {
    if (origin.path.empty() || (has_whole_job && !origin.joined_us)) continue;
    const std::int64_t shift_us = origin.start_unix_us - start_unix_us;
    files.push_back({std::move(origin.path), node, shift_us, origin.joined_us.value_or(0),
                     origin.selection_ends_us ? *origin.selection_ends_us + shift_us : INT64_MAX});
  }
}

template <class Record>
void sort_by_serial(std::vector<Record>& rows) {
  std::sort(rows.begin(), rows.end(),
            [](const Record& left, const Record& right) { return left.serial < right.serial; });
}

}  // namespace

std::vector<Snapshot> merge_by_node(std::vector<Recording> recordings,
                                    const std::optional<Selection>& selection,
                                    std::vector<SeriesFile>& series_files) {
  std::ranges::sort(recordings, [](const Recording& left, const Recording& right) {
    return left.snapshot.run.id < right.snapshot.run.id;
  });
  std::map<std::pair<std::size_t, std::string>, std::vector<Snapshot>> files_by_node;
  std::map<std::string, std::vector<Origin>> origins_by_node;
  std::int64_t file_number = 0;
  for (Recording& recording : recordings) {
    Snapshot& file = recording.snapshot;
    Origin origin = origin_of(recording, selection);
    if (selection && !narrow(file, *selection)) continue;
    origins_by_node[file.run.node].push_back(std::move(origin));
    if (!selection) select_hardware(file, {});
    renumber(file, file_number++);
    files_by_node[node_order(file.run.node)].push_back(std::move(file));
  }
  std::vector<Snapshot> nodes;
  for (auto& [name, files] : files_by_node) {
    Snapshot& node = nodes.emplace_back(merge_files(files, selection.has_value()));
    list_series(series_files, origins_by_node[name.second], nodes.size() - 1, start_of(node));
    sort_by_serial(node.processes);
    sort_by_serial(node.threads);
    if (!node.run.requested_memory_bytes && !node.run.job_id.empty())
      node.run.requested_memory_bytes = node.run.memory_limit_bytes;
  }
  return nodes;
}

Figure threads_per_core(const std::vector<CpuRecord>& cpus) {
  std::set<Reading> cores;
  for (const CpuRecord& cpu : cpus) cores.insert(cpu.core);
  if (cores.contains(std::nullopt) || cores.size() == cpus.size()) return std::nullopt;
  return static_cast<double>(cpus.size()) / static_cast<double>(cores.size());
}

Snapshot combine_nodes(const std::vector<Snapshot>& nodes) {
  Snapshot all;
  if (nodes.empty()) return all;
  RunRecord& run = all.run;
  run = nodes.front().run;
  run.requested_cpus = run.ranks_wrapped = run.wrappers_lost = run.processes_left = run.rows_dropped =
      std::nullopt;
  bool all_ended = true;
  std::int64_t length_us = 0;
  for (const Snapshot& node : nodes) {
    const RunRecord& own = node.run;
    if (node.job.memory_peak_bytes > all.job.memory_peak_bytes) {
      run.requested_memory_bytes = own.requested_memory_bytes;
      run.memory_limit_bytes = own.memory_limit_bytes;
    }
    fold_in(all.job, node.job, true);
    fold_in_levels(all, node);
    for (const auto count : {&RunRecord::requested_cpus, &RunRecord::ranks_wrapped, &RunRecord::wrappers_lost,
                             &RunRecord::processes_left}) {
      add_known(run.*count, own.*count);
    }
    for (const auto most : {&RunRecord::nodes, &RunRecord::joined_us, &RunRecord::terminated_us,
                            &RunRecord::ranks_launched, &RunRecord::command_failed}) {
      run.*most = std::max(run.*most, own.*most);
    }
    if (!has_failed(run) && (has_failed(own) || !run.exit_code))
      std::tie(run.exit_code, run.signal) = std::tie(own.exit_code, own.signal);
    all_ended = all_ended && ending_us(own);
    length_us = std::max(length_us, elapsed_us(node).value_or(0));
  }
  run.end_us = all_ended ? Reading(length_us) : std::nullopt;
  // Each node is laid on its own clock, from its own start.
  TimelineSum timeline(length_us);
  for (const Snapshot& node : nodes) timeline.add(node.timeline, 0);
  all.timeline = nodes.size() == 1 ? nodes.front().timeline : timeline.points();
  return all;
}

}  // namespace jobcard
