#include "sources/counters/job_events.hpp"

#include "model/scan.hpp"
#include "sources/counters/processor_model.hpp"
#include "sources/meters/attributes.hpp"

namespace jobcard {
namespace {

struct FlopEvent {
  std::string_view terms;
  std::int32_t weight;
};
using FlopGroups = std::vector<std::vector<FlopEvent>>;

/// A group has at most three, which is what a hardware thread may have free.
FlopGroups flop_groups(const SystemRoot& root) {
  switch (read_processor_model(root)) {
    case ProcessorModel::intel_broadwell_on:
      // Instructions by the numbers in their operand, of either precision. A fused one counts twice.
      return {{{"event=0xc7,umask=0x03", 1}, {"event=0xc7,umask=0x04", 2}, {"event=0xc7,umask=0x18", 4}},
              {{"event=0xc7,umask=0x60", 8}, {"event=0xc7,umask=0x80", 16}}};
    case ProcessorModel::zen1:
    case ProcessorModel::zen2_or_3:
      return {{{"event=0x03,umask=0xff", 1}}};
    case ProcessorModel::zen4:
      return {{{"event=0x03,umask=0x1f", 1}}};
    case ProcessorModel::zen5:
      return {{{"event=0x03,umask=0x0f", 1}}};
    case ProcessorModel::arm_with_sve: {
      // Scalable operations are counted as if vectors had 16 bytes.
      const auto bytes =
          parse_number<std::int32_t>(read_word(root, "/proc/sys/abi/sve_default_vector_length"));
      return {{{"event=0x80c1", 1}, {"event=0x80c0", bytes.value_or(16) / 16}}};
    }
    case ProcessorModel::other:
      break;
  }
  return {};
}

void add_flop_events(const SystemRoot& root, const Pmu& pmu, JobEvents& groups) {
  for (const auto& wanted : flop_groups(root)) {
    JobEventGroup& group = groups.emplace_back();
    for (const auto& [terms, weight] : wanted) {
      const auto event = pmu.encode(terms);
      if (!event) {
        groups.resize(1);
        return;
      }
      group.events.push_back(*event);
      group.meanings.push_back({Counted::flop, weight});
    }
  }
}

}  // namespace

Result<JobEvents> find_job_events(const SystemRoot& root) {
  std::vector<std::string> cores = list_pmus(root);
  std::erase_if(cores, [](const std::string& name) {
    return name != "cpu" && name != "cpu_core" && name != "cpu_atom" && !name.starts_with("armv");
  });
  if (cores.empty()) {
    return Error{"the kernel offers no counters of the processor", "",
                 "In a virtual machine, an administrator would pass the host's PMU through."};
  }
  // Time on the other kind would look like turns missed, and be made up for with invented counts.
  if (cores.size() > 1) return Error{"processors with several kinds of core are not counted"};
  const Pmu pmu(root, cores.front());
  const bool arm = cores.front().starts_with("armv");
  const auto cycles = pmu.named(arm ? "cpu_cycles" : "cpu-cycles");
  const auto instructions = pmu.named(arm ? "inst_retired" : "instructions");
  if (!cycles || !instructions) return Error{"the kernel names no events for cycles and instructions"};
  JobEvents groups{{{*cycles, *instructions}, {{Counted::cycles}, {Counted::instructions}}}};
  add_flop_events(root, pmu, groups);
  return groups;
}

}  // namespace jobcard
