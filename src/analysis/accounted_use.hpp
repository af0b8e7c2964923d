#pragma once
// What a job or step used, as far as Slurm's accounting can tell.

#include "analysis/figure.hpp"
#include "scheduler/accounting.hpp"

namespace jobcard {

struct AccountedUse {
  Reading cpu_us;
  Reading user_us;
  Reading system_us;
  Reading memory_bytes;       ///< Of the largest step, on all its nodes.
  Reading node_memory_bytes;  ///< On the fullest node, as far as that can be told.
  std::string memory_method;
  Reading allocated_bytes;  ///< On all nodes.
  Figure memory_percent;
  bool out_of_memory = false;
  const AccountingRow* killed = nullptr;  ///< The step or job whose limit on memory is known and was hit.
  Figure gpu_percent;
  Reading gpu_memory_bytes;
  std::string unknown_because;
  std::vector<std::string> notes;
};

/// Our collectors' step takes a number, but is no part of the job's work.
bool is_own_step(const AccountingRow& step);

Reading cpu_of_step(const AccountingRow& step);
/// On all its nodes. Unknown if Slurm took no sample.
Reading memory_of_step(const AccountingRow& step);

AccountedUse use_of_job(const AccountedJob& job);
AccountedUse use_of_step(const AccountedJob& job, const AccountingRow& step);

/// The memory that a job has on all its nodes: what was allocated, or else what was asked for.
Reading allocated_memory_bytes(const AccountingRow& row);
Reading requested_memory_bytes(const AccountingRow& row);

}  // namespace jobcard
