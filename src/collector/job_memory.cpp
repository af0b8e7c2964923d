#include "collector/job_memory.hpp"

#include <utility>

namespace jobcard {
namespace {

/// Processes that are no forks share no anonymous page, so together they need at least this.
std::int64_t unshared_bytes(const ProcessTree& tree) {
  std::int64_t bytes = 0;
  for (const auto& process : tree.processes()) {
    if (!process->hidden && !process->stat.forked_without_exec) bytes += process->memory.anonymous_bytes;
  }
  return bytes;
}

}  // namespace

void JobMemory::sample(Look& look, const ProcessTree& tree, const std::optional<CgroupMemory>& cgroup,
                       const ReapedMarks& reaped, std::int64_t own_bytes) {
  JobRecord& job = look.sample.job;
  const IoCounts io = tree.totals().io().value_or(IoCounts{});
  PeakMethod method = PeakMethod::sampled;
  std::int64_t needed_bytes = 0;
  if (cgroup) {
    // Steps are told apart by their processes, which needs the shares of their pages.
    if (look.whole_job) shared_pages_.needed(look, tree, INT64_MAX / 2);
    // The kernel's sums for a group with children can be two seconds old. Its charge never is.
    needed_bytes = std::min(std::max(cgroup->needed_bytes - own_bytes, unshared_bytes(tree)),
                            cgroup->charged_bytes.value_or(INT64_MAX));
    job.cache_bytes = cgroup->cache_bytes;
  } else {
    const TreeMemory mapped = shared_pages_.needed(look, tree, peak_bytes_.value_or(0));
    // A file in tmpfs may also be mapped, so the two are not added.
    const std::int64_t tmpfs_bytes = tmpfs_.estimate_bytes(look, tree, faults_.page_bytes());
    needed_bytes = mapped.anonymous_bytes + std::max(mapped.shared_bytes, tmpfs_bytes);
    at_most_bytes_ = std::max(at_most_bytes_, Reading(needed_bytes + mapped.maybe_copied_bytes));
    if (tmpfs_bytes - mapped.shared_bytes > std::max(needed_bytes / 20, 4 * mebibyte))
      method = PeakMethod::sampled_with_tmpfs_estimate;
  }
  Reading of_processes_bytes = spikes_.peak_bytes(look, tree, needed_bytes, reaped.largest_bytes);
  // What the group was never charged for was a file that somebody else had read.
  if (cgroup && cgroup->charged_peak_bytes &&
      of_processes_bytes > Reading(*cgroup->charged_peak_bytes + 4 * mebibyte))
    of_processes_bytes.reset();
  // Only the mark that is due can tell whether the group's is of a mapped file.
  const bool can_judge = cgroup && !(reaped.one_is_due && cgroup_before_);
  Reading spike_bytes = can_judge ? cgroup_spike_bytes(*cgroup, io) : std::nullopt;
  if (spike_bytes) *spike_bytes -= own_bytes;
  spike_bytes = std::max(spike_bytes, of_processes_bytes);

  for (const auto& process : tree.processes()) {
    if (process->memory.file_bytes > 0)
      job.mapped_file_bytes = std::max(job.mapped_file_bytes, Reading(process->memory.file_bytes));
  }
  // A job without a living process has no level: a zero would only drag down its minimum and mean.
  const bool alive =
      job.mapped_file_bytes || (!cgroup && needed_bytes > 0) || (cgroup && !tree.processes().empty());
  if (alive) job.memory_bytes = needed_bytes;
  const Reading peak_now = std::max(job.memory_bytes, spike_bytes);
  if (peak_now > peak_bytes_) {
    peak_bytes_ = peak_now;
    peak_method_ = spike_bytes > job.memory_bytes ? PeakMethod::high_water_mark : method;
  }
  look.sample.memory_peak_since_last_bytes = peak_now;
  job.memory_peak_bytes = peak_bytes_;
  if (at_most_bytes_ > peak_bytes_) job.memory_at_most_bytes = at_most_bytes_;
  job.peak_method = static_cast<std::int64_t>(peak_method_);
  job.memory_source = static_cast<std::int64_t>(cgroup ? UsageSource::cgroup : UsageSource::process_tree);
}

/// The group's own mark sees all processes at once, but includes page cache. So from a new mark we
/// take the cache that was there, and all that the job's reads, writes and mappings could have added since.
Reading JobMemory::cgroup_spike_bytes(const CgroupMemory& cgroup, const IoCounts& io) {
  const IoCounts io_before = std::exchange(io_before_, io);
  const std::int64_t fetched_bytes = io.storage_read_bytes - io_before.storage_read_bytes;
  const std::int64_t new_traffic_bytes =
      fetched_bytes + io.storage_written_bytes - io_before.storage_written_bytes;
  const std::int64_t mapped_bytes = spikes_.take_mapped_bytes();
  // Holes, for one, fill the cache without storage, and the kernel may have dropped them again.
  const std::int64_t unfetched_bytes =
      std::max<std::int64_t>(io.read_bytes - io_before.read_bytes + mapped_bytes - fetched_bytes, 0);
  const std::optional<CgroupMemory> before = std::exchange(cgroup_before_, cgroup);
  if (!before || !cgroup.charged_peak_bytes || cgroup.charged_peak_bytes <= before->charged_peak_bytes)
    return std::nullopt;
  const auto not_needed_bytes = [](const CgroupMemory& memory) {
    return std::max(memory.charged_bytes.value_or(0) - memory.needed_bytes, memory.cache_bytes);
  };
  const std::int64_t spike_bytes =
      *cgroup.charged_peak_bytes -
      std::max(not_needed_bytes(*before) + unfetched_bytes, not_needed_bytes(cgroup)) - new_traffic_bytes;
  return spike_bytes > cgroup.needed_bytes + mebibyte ? Reading(spike_bytes) : std::nullopt;
}

}  // namespace jobcard
