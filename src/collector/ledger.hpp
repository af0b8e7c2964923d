#pragma once

#include "collector/protocol.hpp"
#include "collector/tracked_process.hpp"

namespace jobcard {

/// The totals of a changing set of processes, which never count anything twice. They are the larger
/// of two lower bounds. The kernel's sums miss a child that was reaped during a look, or that nobody
/// waits for; what we saw grow misses those that lived between looks.
class Ledger {
 public:
  void count_living(const TrackedProcess& process);
  /// `for_good` says that no process of the set will inherit its counts.
  void count_ended(const TrackedProcess& process, bool for_good);
  void count_reaped(const ReapedUsage& reaped);
  void count_estimate(std::int64_t cpu_us) { departed_.usage.cpu_us += cpu_us; }

  /// Ends a look. Returns the CPU time since the last that was not seen in any process.
  std::int64_t settle(Reading cpu_at_least_us);

  [[nodiscard]] const Usage& usage() const { return usage_; }
  [[nodiscard]] const std::optional<IoCounts>& io() const { return io_; }
  /// The part of the CPU time that jobcard's own processes used.
  [[nodiscard]] std::int64_t hidden_cpu_us() const { return hidden_cpu_us_; }
  /// Page faults since the last look by processes whose memory was not there to be seen at this one.
  [[nodiscard]] std::int64_t unseen_faults() const { return unseen_faults_; }
  [[nodiscard]] std::int64_t living() const { return living_; }

 private:
  struct Sums {
    Usage usage;
    std::optional<IoCounts> io;

    void add(const Usage& more, const std::optional<IoCounts>& more_io);
    void add(const TrackedProcess& process);
  };
  struct Open {
    Sums kernel;
    Usage growth;
    std::int64_t faults_without_memory = 0;
    std::int64_t living = 0;
  };

  void count_growth(const TrackedProcess& process, bool memory_is_gone);

  Open open_;
  Sums departed_;
  Usage usage_;
  std::optional<IoCounts> io_;
  std::int64_t processes_cpu_us_ = 0;
  std::int64_t hidden_cpu_us_ = 0;
  std::int64_t unseen_faults_ = 0;
  std::int64_t living_ = 0;
};

}  // namespace jobcard
