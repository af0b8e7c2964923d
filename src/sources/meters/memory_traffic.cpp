// Cache lines that the node's memory controllers have read and written.

#include "sources/counters/event_group.hpp"
#include "sources/counters/processor_model.hpp"
#include "sources/meters/kinds.hpp"

namespace jobcard {
namespace {

using Groups = std::vector<std::vector<PerfEvent>>;

/// Adds a group of the events if all are known.
void add_group(Groups& groups, std::initializer_list<std::optional<PerfEvent>> events) {
  std::vector<PerfEvent> group;
  for (const auto& event : events) {
    if (!event) return;
    group.push_back(*event);
  }
  groups.push_back(std::move(group));
}

Groups line_events(const SystemRoot& root, const std::string& name, const Pmu& pmu) {
  Groups groups;
  if (name.starts_with("uncore_imc")) {
    // Granite Rapids counts each half of a channel on its own.
    for (const std::string half : {"", "_sch0", "_sch1"}) {
      add_group(groups, {pmu.named("cas_count_read" + half), pmu.named("cas_count_write" + half)});
      if (half.empty() && !groups.empty()) break;
    }
  } else if (name.starts_with("amd_umc")) {
    add_group(groups, {pmu.encode("event=0x0a,rdwrmask=1"), pmu.encode("event=0x0a,rdwrmask=2")});
  } else if (read_processor_model(root) == ProcessorModel::zen2_or_3) {
    // Eight channels take turns on four counters.
    const auto channel = [&](int number) {
      return pmu.encode("umask=0x38,event=" + std::to_string(0x07 + 0x40 * number));
    };
    for (const int first : {0, 4})
      add_group(groups, {channel(first), channel(first + 1), channel(first + 2), channel(first + 3)});
  }
  return groups;
}

class MemoryTraffic : public Meter {
 public:
  explicit MemoryTraffic(std::vector<EventGroup> groups) : groups_(std::move(groups)) {}

  void read(MeterRecord& record, const MeterMoment& /*moment*/) override {
    constexpr double line_bytes = 64;
    double lines = 0;
    for (EventGroup& group : groups_) {
      group.read();
      for (std::size_t event = 0; event < group.descriptors().size(); ++event)
        lines += group.counts().count(event);
    }
    record.memory_traffic_bytes = static_cast<std::int64_t>(lines * line_bytes);
  }

 private:
  std::vector<EventGroup> groups_;
};

}  // namespace

FoundMeter find_memory_traffic(const SystemRoot& root) {
  std::vector<EventGroup> opened;
  for (const std::string& name : list_pmus(root)) {
    if (!name.starts_with("uncore_imc") && !name.starts_with("amd_umc") && name != "amd_df") continue;
    const Pmu pmu(root, name);
    for (const auto& events : line_events(root, name, pmu)) {
      for (const int cpu : pmu.cpus()) {
        auto group = EventGroup::open(events, {PerfTarget::Kind::package, cpu});
        if (!group) return unreadable_meter(group.error());
        opened.push_back(std::move(*group));
      }
    }
  }
  if (opened.empty()) return absent_meter("the kernel offers no known counters of memory controllers");
  return working_meter(std::make_unique<MemoryTraffic>(std::move(opened)), "bytes of the whole node");
}

}  // namespace jobcard
