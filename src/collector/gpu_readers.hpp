#pragma once

#include <list>

#include "collector/gpu_reader.hpp"
#include "collector/process_tree.hpp"

namespace jobcard {

/// The collector's end of its GPU readers. It never waits for one that is starting or stuck.
class GpuReaders {
 public:
  GpuReaders(std::string hardware_root, bool whole_job, std::vector<GapRecord>& gaps)
      : hardware_root_(std::move(hardware_root)), whole_job_(whole_job), gaps_(gaps) {}

  /// A rank's, which sees other devices than we do.
  void add(Descriptor socket) { readers_.push_back({std::move(socket), std::ssize(readers_)}); }

  /// Early in a look, so that they work while we do.
  void ask(const ProcessTree& tree, std::int64_t age_us, bool last);
  /// The readings that have come since the last call, oldest first. Their times are on the monotonic clock,
  /// and `serial` tells their readers apart.
  std::vector<GpuRecord> collect(bool last);

  [[nodiscard]] std::int64_t cpu_us() const;
  [[nodiscard]] std::int64_t memory_bytes() const;

 private:
  struct Reader {
    Descriptor socket;
    std::int64_t number;
    bool reads_all = false;
    bool has_answered = false;
    Reading asked_us{};  ///< Until it answers.
    std::int64_t last_asked_us = 0;
    std::int64_t cpu_us = 0;
    std::int64_t memory_bytes = 0;
  };

  void receive(Reader& reader, std::int64_t deadline_us);
  void note_gap(const std::string& cause);

  std::string hardware_root_;
  bool whole_job_;
  std::vector<GapRecord>& gaps_;
  bool has_own_ = false;
  std::list<Reader> readers_;
  std::vector<GpuRecord> readings_;
};

}  // namespace jobcard
