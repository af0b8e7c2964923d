#include "collector/parts.hpp"

#include <utility>

namespace jobcard {
namespace {

Reading since(Reading before, Reading now) {
  return now ? Reading(std::max<std::int64_t>(*now - before.value_or(0), 0)) : std::nullopt;
}

struct StepCensus {
  std::int64_t anonymous_bytes = 0;
  std::int64_t shared_bytes = 0;
  Reading largest_peak_bytes;
  Reading start_us;
};

}  // namespace

void Parts::begin(PartKind kind, std::string name) {
  if (kind == PartKind::command) ++commands_begun_;
  PartRecord& record = stretches_.emplace_back().record;
  record.kind = static_cast<std::int64_t>(kind);
  record.name = std::move(name);
}

void Parts::end(PartKind kind, const std::string& name) {
  if (const auto step = steps_.find(name); kind == PartKind::step && step != steps_.end())
    step->second.ended = 1;
  for (Stretch& stretch : stretches_) {
    PartRecord& record = stretch.record;
    if (record.kind == static_cast<std::int64_t>(kind) && (name.empty() || record.name == name))
      record.ended = 1;
  }
}

void Parts::end_step(const std::string& name, std::int64_t start_us, std::int64_t end_us) {
  const auto seen = steps_.find(name);
  PartRecord& record = seen != steps_.end() ? seen->second : unseen_steps_.emplace_back();
  record.kind = static_cast<std::int64_t>(PartKind::step);
  record.name = name;
  record.start_us = record.start_us.value_or(start_us);
  record.time_us = end_us;
  record.ended = 1;
}

void Parts::update(Look& look, const ProcessTree& tree) {
  for (PartRecord& record : std::exchange(unseen_steps_, {})) {
    record.serial = ++look.serials;
    look.sample.ended_parts.push_back(std::move(record));
  }
  update_stretches(look);
  update_steps(look, tree);
  own_cpu_before_us_ = look.sample.job.own_cpu_us;
}

void Parts::update_stretches(Look& look) {
  const JobRecord& job = look.sample.job;
  for (auto stretch = stretches_.begin(); stretch != stretches_.end();) {
    PartRecord& record = stretch->record;
    if (stretch->at_start) {
      record.memory_peak_bytes = std::max(record.memory_peak_bytes, look.sample.memory_peak_since_last_bytes);
    } else {
      stretch->at_start = job;
      record.serial = ++look.serials;
      record.start_us = look.time_us;
    }
    const JobRecord& start = *stretch->at_start;
    record.time_us = look.time_us;
    record.cpu_us = since(start.cpu_us, job.cpu_us);
    record.user_us = std::min(since(start.user_us, job.user_us), record.cpu_us);
    record.read_bytes = since(start.read_bytes, job.read_bytes);
    record.written_bytes = since(start.written_bytes, job.written_bytes);
    record.oom_kills = since(start.oom_kills, job.oom_kills);
    record.own_cpu_us = since(start.own_cpu_us, job.own_cpu_us);
    record.mpi_us = since(start.mpi_us, job.mpi_us);
    record.rank_us = since(start.rank_us, job.rank_us);
    if (record.ended) {
      look.sample.ended_parts.push_back(std::move(record));
      stretch = stretches_.erase(stretch);
    } else {
      look.sample.parts.push_back(&record);
      ++stretch;
    }
  }
}

void Parts::update_steps(Look& look, const ProcessTree& tree) {
  std::map<std::string_view, StepCensus> censuses;
  for (const auto& process : tree.processes()) {
    if (process->hidden || !look.whole_job) continue;
    StepCensus& census = censuses[process->record.step];
    const ResidentMemory& memory = process->memory;
    census.anonymous_bytes += std::max<std::int64_t>(
        memory.anonymous_bytes - process->sharing.counted_elsewhere_bytes.value_or(0), 0);
    census.shared_bytes = std::max(census.shared_bytes, memory.shared_bytes);
    census.largest_peak_bytes = std::max(census.largest_peak_bytes, process->record.memory_peak_bytes);
    census.start_us = std::min(census.start_us.value_or(INT64_MAX), process->record.start_us.value_or(0));
  }
  for (const auto& [name, ledger] : tree.steps()) {
    const auto census = censuses.find(name);
    if (census == censuses.end() && !steps_.contains(name)) continue;  // Only we are in it.
    PartRecord& record = steps_[name];
    if (!record.serial) {
      record.serial = ++look.serials;
      record.kind = static_cast<std::int64_t>(PartKind::step);
      record.name = name;
      record.start_us = census->second.start_us;
    }
    if (census != censuses.end()) {
      const StepCensus& now = census->second;
      const Reading level_bytes =
          now.largest_peak_bytes ? Reading(now.anonymous_bytes + now.shared_bytes) : std::nullopt;
      record.memory_peak_bytes = std::max({record.memory_peak_bytes, level_bytes, now.largest_peak_bytes});
      record.time_us = look.time_us;
    }
    for (const ProcessRecord& process : look.sample.ended_processes) {
      if (process.step == name) record.time_us = std::max(record.time_us, process.time_us);
    }
    record.cpu_us = std::max<std::int64_t>(ledger.usage().cpu_us - ledger.hidden_cpu_us(), 0);
    record.own_cpu_us =
        record.own_cpu_us.value_or(0) + since(own_cpu_before_us_, look.sample.job.own_cpu_us).value_or(0);
    record.user_us = ledger.usage().user_part_us(*record.cpu_us);
    if (ledger.io()) {
      record.read_bytes = ledger.io()->read_bytes;
      record.written_bytes = ledger.io()->written_bytes;
    }
    if (ledger.living() > 0) {
      look.sample.parts.push_back(&record);
    } else {
      record.ended = 1;
      look.sample.ended_parts.push_back(std::move(record));
      steps_.erase(name);
    }
  }
}

}  // namespace jobcard
