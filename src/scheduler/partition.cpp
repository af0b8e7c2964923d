#include "scheduler/partition.hpp"

#include "model/scan.hpp"
#include "scheduler/slurm_command.hpp"
#include "scheduler/values.hpp"

namespace jobcard {
namespace {

/// `settings` are the partition's or the cluster's; `kind` is Def or Max.
Partition::Memory memory_in(auto& settings, const std::string& kind) {
  const auto bytes = [&](const char* scope) {
    const Reading amount = parse_slurm_size(settings[kind + "MemPer" + scope], mebibyte);
    return amount > Reading(0) ? amount : std::nullopt;
  };
  return {bytes("CPU"), bytes("Node")};
}

}  // namespace

std::optional<Partition> Partitions::find(const std::string& cluster, const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (!of_cluster_) {
    Settings& settings = of_cluster_.emplace();
    const auto take_line = [&](std::string_view line) {
      const std::string_view key = trim(take_until(line, '='));
      settings.emplace(key, trim(line));
    };
    if (ask_slurm({"scontrol", "show", "config"}, patience_us_, take_line)) settings.clear();
  }
  if (of_cluster_->empty() || (!cluster.empty() && (*of_cluster_)["ClusterName"] != cluster))
    return std::nullopt;
  const auto [entry, is_new] = known_.try_emplace(name);
  if (is_new) entry->second = ask(name);
  return entry->second;
}

std::optional<Partition> Partitions::ask(const std::string& name) {
  Settings settings;
  const auto take_settings = [&](std::string_view line) {
    for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
      const std::string_view key = take_until(word, '=');
      settings.emplace(key, word);
    }
  };
  Partition partition;
  const auto take_nodes = [&](std::string_view line) {
    partition.node_kinds.push_back(
        {take_integer(line), parse_slurm_size(take_word(line), mebibyte), take_integer(line)});
  };
  if (ask_slurm({"scontrol", "--all", "show", "partition=" + name}, patience_us_, take_settings))
    return std::nullopt;
  partition.longest_us = parse_slurm_duration(settings["MaxTime"]);
  if (!partition.longest_us && settings["MaxTime"] != "UNLIMITED") return std::nullopt;
  if (ask_slurm({"sinfo", "--noheader", "--exact", "--partition=" + name, "--format=%c %m %Z"}, patience_us_,
                take_nodes))
    partition.node_kinds.clear();

  const auto memory = [&](const std::string& kind) {
    const Partition::Memory own = memory_in(settings, kind);
    return own.per_cpu_bytes || own.per_node_bytes ? own : memory_in(*of_cluster_, kind);
  };
  partition.default_memory = memory("Def");
  partition.most_memory = memory("Max");
  partition.gives_whole_nodes =
      settings["OverSubscribe"] == "EXCLUSIVE" || (*of_cluster_)["SelectType"] == "select/linear";
  return partition;
}

}  // namespace jobcard
