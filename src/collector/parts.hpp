#pragma once

#include <list>
#include <map>
#include <string>

#include "collector/process_tree.hpp"

namespace jobcard {

/// Keeps the figures of steps, marks and commands apart.
class Parts {
 public:
  /// These take effect at the next look: a part ends with it, and one begins from it.
  void begin(PartKind kind, std::string name);
  /// An empty name ends every part of that kind.
  void end(PartKind kind, const std::string& name);
  /// For a step whose times are known. If no sample saw it, they are all that is.
  void end_step(const std::string& name, std::int64_t start_us, std::int64_t end_us);

  /// Call once the job's figures are in the look's sample.
  void update(Look& look, const ProcessTree& tree);

  [[nodiscard]] std::int64_t commands_begun() const { return commands_begun_; }

 private:
  struct Stretch {
    PartRecord record;
    std::optional<JobRecord> at_start;
  };

  void update_stretches(Look& look);
  void update_steps(Look& look, const ProcessTree& tree);

  std::list<Stretch> stretches_;
  std::map<std::string, PartRecord> steps_;
  std::vector<PartRecord> unseen_steps_;
  Reading own_cpu_before_us_;
  std::int64_t commands_begun_ = 0;
};

}  // namespace jobcard
