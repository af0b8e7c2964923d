#include "allocation/plan.hpp"

#include <array>

#include "model/node_lists.hpp"
#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "recording/store.hpp"

namespace jobcard {
namespace {

auto texts_of(auto& plan) {
  return std::array{&plan.job.id,        &plan.job.raw_id, &plan.job.cpus_per_node, &plan.name,
                    &plan.cluster,       &plan.folder,     &plan.hardware_root,     &plan.run_id,
                    &plan.job.partition, &plan.job.options};
}

auto numbers_of(auto& plan) {
  return std::array{&plan.job.nodes,
                    &plan.job.gpus,
                    &plan.job.gpus_on_first_node,
                    &plan.job.tasks,
                    &plan.job.cpus_per_task,
                    &plan.job.memory_per_node_bytes,
                    &plan.job.memory_per_cpu_bytes,
                    &plan.attempt,
                    &plan.interval_us,
                    &plan.limit_us,
                    &plan.start_unix_us,
                    &plan.age_us,
                    &plan.counters};
}

}  // namespace

std::string to_word(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string word;
  for (const char byte : text)
    word.append(
        {digits[static_cast<unsigned char>(byte) / 16], digits[static_cast<unsigned char>(byte) % 16]});
  return word;
}

std::string from_word(std::string_view word) {
  std::string text;
  for (unsigned char byte = 0; word.size() >= 2; word.remove_prefix(2)) {
    std::from_chars(word.data(), word.data() + 2, byte, 16);
    text += static_cast<char>(byte);
  }
  return text;
}

std::string encode_plan(const AllocationPlan& plan) {
  std::string text;
  for (const std::string* field : texts_of(plan)) text.append(*field).push_back('\0');
  for (const Reading* field : numbers_of(plan))
    text.append(*field ? std::to_string(**field) : "").push_back('\0');
  return to_word(text);
}

std::optional<AllocationPlan> decode_plan(std::string_view word) {
  const std::string text = from_word(word);
  std::string_view rest = text;
  AllocationPlan plan;
  for (std::string* field : texts_of(plan)) *field = take_until(rest, '\0');
  for (Reading* field : numbers_of(plan)) *field = parse_integer(take_until(rest, '\0'));
  const bool whole = rest.empty() && plan.age_us && plan.interval_us > Reading(0) && !plan.job.raw_id.empty();
  return whole ? std::optional(plan) : std::nullopt;
}

CollectorPlan plan_for_node(const AllocationPlan& plan, Reading node_index) {
  CollectorPlan collector;
  RunRecord& run = collector.run;
  run.id = plan.run_id;
  run.name = plan.name;
  run.node = host_name();
  run.job_id = plan.job.id;
  run.cluster = plan.cluster;
  run.attempt = plan.attempt;
  run.nodes = plan.job.nodes;
  run.start_unix_us = plan.start_unix_us;
  run.joined_us = plan.age_us;
  run.interval_us = plan.interval_us;
  run.requested_time_us = plan.limit_us;
  run.job_gpus = plan.job.gpus;
  note_request(run, plan.job);
  const Reading all_cpus = count_on_all_nodes(plan.job.cpus_per_node);
  if (all_cpus && plan.job.nodes > Reading(0)) run.requested_cpus = *all_cpus / *plan.job.nodes;
  if (node_index) run.requested_cpus = count_on_node(plan.job.cpus_per_node, *node_index);
  run.requested_memory_bytes = plan.job.memory_bytes(run.requested_cpus);
  collector.recording_path = recording_path(plan.folder, run.id + "." + plan.job.raw_id, run.node);
  collector.hardware_root = plan.hardware_root;
  collector.start_monotonic_us = monotonic_us() - plan.age_us.value_or(0);
  collector.whole_job_id = plan.job.raw_id;
  collector.counters = plan.counters != 0;
  return collector;
}

}  // namespace jobcard
