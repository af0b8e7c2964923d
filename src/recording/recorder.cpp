#include "recording/recorder.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

namespace jobcard {
namespace {

constexpr std::size_t ended_rows_kept = 1024;

/// Moves all but the busiest rows to `retired`, once there are twice as many as are kept.
template <class Record>
void retire_least_busy(std::vector<Record>& ended, std::vector<Record>& retired) {
  if (ended.size() <= 2 * ended_rows_kept) return;
  const auto cut = ended.begin() + ended_rows_kept;
  std::nth_element(ended.begin(), cut, ended.end(),
                   [](const Record& left, const Record& right) { return left.cpu_us > right.cpu_us; });
  std::sort(cut, ended.end(),
            [](const Record& left, const Record& right) { return left.serial < right.serial; });
  retired.assign(std::make_move_iterator(cut), std::make_move_iterator(ended.end()));
  ended.erase(cut, ended.end());
}

template <class Record>
void append_copies(std::vector<Record>& rows, const std::vector<const Record*>& live) {
  rows.reserve(rows.size() + live.size());
  for (const Record* row : live) rows.push_back(*row);
}

/// It grows with the square of the ranks, so it goes first.
void drop_traffic(Snapshot& snapshot) {
  if (!snapshot.traffic.empty())
    snapshot.gaps.push_back({std::string(traffic_gap), "the recording has no room for it"});
  snapshot.traffic.clear();
}

/// The job's totals have most of what these tell.
void drop_io_details(Snapshot& snapshot) {
  for (ProcessRecord& process : snapshot.processes) {
    process.read_calls = process.write_calls = process.small_file_calls = process.small_file_bytes =
        std::nullopt;
    process.storage_read_bytes = process.storage_written_bytes = std::nullopt;
  }
}

void drop_lists(Snapshot& snapshot) {
  add_known(snapshot.run.rows_dropped, std::ssize(snapshot.processes) + std::ssize(snapshot.threads));
  snapshot.processes.clear();
  snapshot.threads.clear();
  snapshot.cpus.clear();
  snapshot.parts.clear();
  Snapshot::for_each_profile([&](auto list) { (snapshot.*list).clear(); });
  const auto is_of_part = [](const auto& row) { return row.part.has_value(); };
  std::erase_if(snapshot.meters, is_of_part);
  for (auto* rows : {&snapshot.gpus.values, &snapshot.gpus.minima, &snapshot.gpus.maxima})
    std::erase_if(*rows, is_of_part);
}

/// On thousands of nodes, ten rows would take what the budget has for hours.
std::int64_t first_row_us(std::int64_t interval_us, std::int64_t nodes) {
  const auto thousands = static_cast<std::uint64_t>(std::clamp<std::int64_t>(nodes / 500, 1, 16));
  return interval_us * static_cast<std::int64_t>(std::bit_floor(thousands));
}

FrameKind kind_of(Purse purse) {
  constexpr std::array kinds{FrameKind::summary, FrameKind::summary, FrameKind::totals,
                             FrameKind::series,  FrameKind::series,  FrameKind::retired};
  return kinds.at(static_cast<std::size_t>(purse));
}

}  // namespace

Recorder::Recorder(const RunRecord& run, const std::vector<GapRecord>& gaps, std::int64_t nodes,
                   Output output)
    : run_(run),
      gaps_(gaps),
      output_(std::move(output)),
      budget_(nodes, run.interval_us.value_or(second_us)),
      interval_us_(run.interval_us.value_or(second_us)),
      // Nodes write at different moments, so that a file server never gets them all at once.
      stagger_us_(nodes > 1 ? static_cast<std::int64_t>(std::hash<std::string>{}(run.node) % 9) * second_us
                            : 0),
      overview_{Purse::overview, interval_us_, first_row_us(interval_us_, nodes)},
      details_{Purse::details, interval_us_, first_row_us(interval_us_, nodes)} {
  Snapshot identity;
  identity.run = run;
  queued_ = first_line();
  budget_.spend_to_finish(queued_.size());
  queue(Purse::summaries, encode_snapshot(identity));
  output_(std::exchange(queued_, {}), false);
}

void Recorder::take_in(const Sample& sample) {
  const std::int64_t elapsed_us = std::max<std::int64_t>(sample.job.time_us.value_or(0) - age_us_, 1);
  const auto weight = static_cast<double>(elapsed_us);
  age_us_ = sample.job.time_us.value_or(0);
  overview_.buffer.add_overview(sample, weight);
  details_.buffer.add_details(sample, weight);
  job_levels_.add(sample.job, weight);
  node_levels_.add(sample.node, weight);
  paced_cpu_us_ += sample.job.busy_millicpus.value_or(0) * elapsed_us / 1000;
  ended_.parts.insert(ended_.parts.end(), sample.ended_parts.begin(), sample.ended_parts.end());
  timeline_.add({age_us_, paced_cpu_us_, sample.memory_peak_since_last_bytes, sample.job.mpi_us,
                 sample.job.rank_us, sample.meters.gpu_busy_us, sample.meters.gpu_span_us,
                 sample.job.storage_wait_us});
  ended_.processes.insert(ended_.processes.end(), sample.ended_processes.begin(),
                          sample.ended_processes.end());
  ended_.threads.insert(ended_.threads.end(), sample.ended_threads.begin(), sample.ended_threads.end());
}

void Recorder::add(const Sample& sample) {
  take_in(sample);
  const std::size_t live_entities = sample.processes.size() + sample.threads.size();
  for (Stream* stream : {&overview_, &details_}) {
    if (age_us_ < stream->row_due_us &&
        stream->buffer.open_entities() <= live_entities + SeriesBuffer::most_buffered_rows)
      continue;
    stream->close_rows();
    if (stream->buffer.closed_rows() > SeriesBuffer::most_buffered_rows) queue_series(*stream);
    stream->row_due_us = (age_us_ / stream->row_length_us + 1) * stream->row_length_us;
  }
  queue_retired();
  if (age_us_ < flush_due_us_) return;

  // The first sample and the first second go out early, for a job that is killed young.
  const std::int64_t first_second_ends_us = run_.joined_us.value_or(0) + second_us;
  const bool first_second = age_us_ < first_second_ends_us;
  const std::int64_t gap_us = std::min(interval_us_, flush_period_us);
  const std::int64_t last_sample_in_time_us = (age_us_ / gap_us + flush_period_us / gap_us) * gap_us;
  flush_due_us_ =
      first_second ? first_second_ends_us : last_sample_in_time_us - std::exchange(stagger_us_, 0);
  if (first_second) {
    Snapshot totals;
    totals.job = sample.job;
    queue(Purse::totals, encode_snapshot(totals));
    output_(std::exchange(queued_, {}), false);
  } else {
    flush(sample, Purse::summaries);
  }
}

void Recorder::flush(const Sample& sample, Purse purse) {
  for (Stream* stream : {&overview_, &details_}) queue_series(*stream);
  if (budget_.left(purse, age_us_) <= 0 || !queue(purse, encode_snapshot(snapshot_of(sample)))) {
    Snapshot totals;
    totals.job = sample.job;
    queue(Purse::totals, encode_snapshot(totals));
  }
  if (!queued_.empty()) output_(std::exchange(queued_, {}), true);
}

std::string Recorder::finish(const Sample& sample) {
  take_in(sample);
  for (Stream* stream : {&overview_, &details_}) {
    stream->close_rows();
    queue_series(*stream);
  }
  Snapshot snapshot = snapshot_of(sample);
  std::string frame;
  const auto fits = [&] {
    const std::string payload = encode_snapshot(snapshot);
    frame = encode_frame(FrameKind::summary, payload);
    return payload.size() <= largest_payload_bytes && budget_.has_room_to_finish(frame.size());
  };
  for (const auto drop : {drop_traffic, drop_io_details, drop_lists}) {
    if (fits()) break;
    drop(snapshot);
    frame.clear();
  }
  if (frame.empty()) fits();
  output_(std::exchange(queued_, {}) + frame, false);
  return first_line() + frame;
}

Snapshot Recorder::snapshot_of(const Sample& sample) const {
  Snapshot snapshot = ended_;
  snapshot.run = run_;
  snapshot.run.rows_retired = rows_retired_;
  snapshot.run.rows_dropped = rows_dropped_;
  snapshot.job = sample.job;
  snapshot.job_levels = job_levels_.spread();
  snapshot.node = sample.node;
  snapshot.node_levels = node_levels_.spread();
  append_copies(snapshot.cpus, sample.cpus);
  append_copies(snapshot.parts, sample.parts);
  append_copies(snapshot.processes, sample.processes);
  append_copies(snapshot.threads, sample.threads);
  snapshot.timeline = timeline_.points();
  if (sample.add_profiles) sample.add_profiles(snapshot);
  if (sample.add_hardware) sample.add_hardware(snapshot);
  snapshot.gaps = gaps_;
  return snapshot;
}

bool Recorder::queue(Purse purse, const std::string& payload) {
  if (payload.size() > largest_payload_bytes) return false;
  const std::string frame = encode_frame(kind_of(purse), payload);
  if (!budget_.spend(purse, frame.size(), age_us_)) return false;
  queued_ += frame;
  return true;
}

void Recorder::queue_series(Stream& stream) {
  if (stream.rows_in_block == 0) return;
  const std::size_t before = queued_.size();
  const bool stored = queue(stream.purse, stream.buffer.take_block());
  const double row_bytes = static_cast<double>(queued_.size() - before) /
                           static_cast<double>(std::exchange(stream.rows_in_block, 0));

  // The shortest rows that the budget can pay for over the next stretch of the job. A first row is
  // several times the size of later ones, so lengths only double from one block to the next.
  const std::int64_t horizon_us = std::max(60 * second_us, age_us_ / 4);
  const double affordable_rows = stored ? budget_.left(stream.purse, age_us_ + horizon_us) / row_bytes : 0;
  const std::int64_t longest_us = std::min(2 * stream.row_length_us, horizon_us);
  const auto is_too_dear = [&](std::int64_t length_us) {
    return affordable_rows * to_seconds(length_us) < to_seconds(horizon_us);
  };
  stream.row_length_us = interval_us_;
  while (stream.row_length_us < longest_us && is_too_dear(stream.row_length_us)) stream.row_length_us *= 2;
}

void Recorder::queue_retired() {
  Snapshot retired;
  retire_least_busy(ended_.processes, retired.processes);
  retire_least_busy(ended_.threads, retired.threads);
  if (ended_.parts.size() > 2 * ended_rows_kept) {  // Of these the newest are wanted.
    const auto cut = ended_.parts.end() - ended_rows_kept;
    retired.parts.assign(ended_.parts.begin(), cut);
    ended_.parts.erase(ended_.parts.begin(), cut);
  }
  const std::int64_t rows =
      std::ssize(retired.processes) + std::ssize(retired.threads) + std::ssize(retired.parts);
  if (rows > 0) (queue(Purse::retired, encode_snapshot(retired)) ? rows_retired_ : rows_dropped_) += rows;
}

}  // namespace jobcard
