#include "recording/series_buffer.hpp"

#include <algorithm>
#include <utility>

namespace jobcard {
namespace {

void add_to(auto& windows, const auto& record, double weight) {
  windows[entity_of(record)].add(record, weight);
}

template <class Record>
void close_into(Rows<Record>& rows, std::unordered_map<std::int64_t, Window<Record>>& windows) {
  for (const auto& [entity, window] : windows) {
    if (Window<Record>::level_count == 0 || window.samples() == 1) {
      rows.values.push_back(window.latest());
      continue;
    }
    Spread<Record> spread = window.spread();
    rows.values.push_back(std::move(spread.mean));
    rows.minima.push_back(std::move(spread.minimum));
    rows.maxima.push_back(std::move(spread.maximum));
  }
  windows.clear();
}

template <class Record>
void group_by_entity(std::vector<Record>& rows) {
  // Records are large, so sort their positions and move each once.
  std::vector<std::pair<std::int64_t, std::size_t>> order;
  order.reserve(rows.size());
  for (const Record& row : rows) order.emplace_back(entity_of(row), order.size());
  std::ranges::sort(order);
  for (std::size_t first = 0; first < order.size(); ++first) {
    if (order[first].second == first) continue;
    Record displaced = std::move(rows[first]);
    std::size_t at = first;
    while (order[at].second != first) {
      rows[at] = std::move(rows[order[at].second]);
      at = std::exchange(order[at].second, at);
    }
    rows[at] = std::move(displaced);
    order[at].second = at;
  }
}

}  // namespace

void SeriesBuffer::add_overview(const Sample& sample, double weight) {
  add_to(job_, sample.job, weight);
  add_to(node_, sample.node, weight);
  for (const GpuRecord& gpu : sample.gpus) add_to(gpus_, gpu, weight);
  if (sample.meters.time_us) add_to(meters_, sample.meters, weight);
}

void SeriesBuffer::add_details(const Sample& sample, double weight) {
  for (const CpuRecord* cpu : sample.cpus) add_to(cpus_, *cpu, weight);
  for (const ProcessRecord* process : sample.processes) add_to(processes_, *process, weight);
  for (const ProcessRecord& process : sample.ended_processes) add_to(processes_, process, weight);
  for (const ThreadRecord* thread : sample.changed_threads) add_to(threads_, *thread, weight);
  for (const RankRecord& rank : sample.ranks) add_to(ranks_, rank, weight);
}

void SeriesBuffer::close_rows() {
  block_.threads.values.reserve(std::min(12 * threads_.size(), most_buffered_rows + threads_.size()));
  close_into(block_.job, job_);
  close_into(block_.node, node_);
  close_into(block_.cpus, cpus_);
  close_into(block_.processes, processes_);
  close_into(block_.threads, threads_);
  close_into(block_.ranks, ranks_);
  close_into(block_.gpus, gpus_);
  close_into(block_.meters, meters_);
}

std::size_t SeriesBuffer::closed_rows() const {
  return block_.job.values.size() + block_.cpus.values.size() + block_.processes.values.size() +
         block_.threads.values.size() + block_.ranks.values.size() + block_.gpus.values.size();
}

std::string SeriesBuffer::take_block() {
  group_by_entity(block_.cpus.values);
  group_by_entity(block_.processes.values);
  group_by_entity(block_.processes.minima);
  group_by_entity(block_.processes.maxima);
  group_by_entity(block_.threads.values);
  group_by_entity(block_.ranks.values);
  for (auto* rows : {&block_.gpus.values, &block_.gpus.minima, &block_.gpus.maxima}) group_by_entity(*rows);
  std::string payload = encode_series(block_);
  // The largest table keeps its memory, which would otherwise be faulted in again for every block.
  std::vector<ThreadRecord> spare = std::move(block_.threads.values);
  spare.clear();
  block_ = {};
  block_.threads.values = std::move(spare);
  return payload;
}

}  // namespace jobcard
