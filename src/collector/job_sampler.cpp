#include "collector/job_sampler.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "collector/io_columns.hpp"
#include "os/clock.hpp"

namespace jobcard {
namespace {

/// 0 for the first process, and nothing for one that is gone.
std::optional<pid_t> parent_of(const SystemRoot& root, pid_t pid) {
  const auto stat = parse_stat(read_once(root, process_path(pid, "stat")).value_or(""));
  return stat ? std::optional(stat->parent) : std::nullopt;
}

std::int64_t own_peak_memory_bytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * kibibyte;
}

ReapedMarks reaped_marks(std::span<const TreeRoot> roots, const ProcessTree& tree, bool last) {
  ReapedMarks marks;
  for (const TreeRoot& root : roots) {
    marks.largest_bytes = std::max(marks.largest_bytes, root.state.reaped.largest_resident_bytes);
    if (last || !root.alive || root.state.phase == WrapperState::Phase::reaped) continue;
    const TrackedProcess* const command = tree.find(root.state.command);
    marks.one_is_due = marks.one_is_due || command == nullptr || command->memory.high_water_bytes == 0;
  }
  return marks;
}

}  // namespace

JobSampler::JobSampler(const Roots& roots, CollectorPlan& plan, std::vector<GapRecord>& gaps)
    : run_(plan.run),
      gaps_(gaps),
      mounts_(read_mounts(roots.system)),
      node_(roots, gaps),
      memory_(roots.system,
              TmpfsUse(mounts_, run_.start_unix_us.value_or(0), node_.node().shared_memory_bytes)),
      profiles_(roots.system, plan.start_monotonic_us, gaps),
      hardware_(roots, plan, gaps),
      stalls_(gaps),
      look_{roots.system,
            read_clock_us(CLOCK_BOOTTIME).value_or(0) - (monotonic_us() - plan.start_monotonic_us),
            !plan.whole_job_id.empty()},
      launcher_(plan.launcher) {
  if (!look_.whole_job) {
    open_cgroup("self");
    return;
  }
  finder_.emplace(roots.system, mounts_, plan.whole_job_id);
  // Only a numbered step is ours alone: the script's and ssh's are shared with the job.
  auto own_step = finder_->guide() && plan.seat == Seat::own_step
                      ? find_cgroup(roots.system, mounts_, "memory")
                      : Error{};
  if (own_step && own_step->slurm_job && own_step->slurm_step.back() <= '9') {
    own_step->slurm_job = own_step->slurm_step;
    own_step_memory_.emplace(roots.system, *own_step);
  }
}

void JobSampler::open_cgroup(const std::string& process) {
  cgroup_.emplace(look_.root, mounts_, process);
  if (look_.whole_job) cgroup_->take_whole_job();
  run_.memory_limit_bytes = cgroup_->memory_limit_bytes();
  run_.cpu_quota_millicpus = cgroup_->cpu_quota_millicpus();
}

void JobSampler::allow(const CpuSet& cpus) {
  available_.merge(cpus);
  run_.cpus_available = available_.list();
}

void JobSampler::clear_last_sample() {
  if (std::exchange(sample_was_handed_out_, false)) look_.sample = {};
}

void JobSampler::sample_zombie(std::int64_t time_us, pid_t pid) {
  clear_last_sample();
  look_.time_us = std::max(time_us, look_.time_us);
  tree_.sample_zombie(look_, pid);
}

const Sample& JobSampler::sample(std::int64_t time_us, std::span<const TreeRoot> roots, bool last) {
  clear_last_sample();
  look_.time_us = std::max(time_us, look_.time_us);
  ++look_.number;
  Sample& sample = look_.sample;
  node_.sample(look_.time_us);
  sample.node = node_.node();
  look_.node_forks = node_.forks().value_or(look_.number);
  const JobCgroup::Figures cgroup = finder_ ? sample_whole_job() : sample_commands(roots, last);
  hardware_.gpu_readers().ask(tree_, look_.time_us, last);
  note_new_affinities();
  profiles_.sample(look_, tree_, parts_.commands_begun());
  sample.cpus = node_.cpus_in(available_);
  if (cgroup_ && cgroup_->memory_failure() && !std::exchange(cgroup_gap_noted_, true)) {
    gaps_.push_back({"page cache", cgroup_->memory_failure()->message()});
  }
  memory_.sample(look_, tree_, cgroup.memory, reaped_marks(roots, tree_, last), own_bytes_in_cgroup());
  sample_cpu(cgroup, roots);
  sample_paging(cgroup);

  JobRecord& job = sample.job;
  job.time_us = look_.time_us;
  if (const auto& io = tree_.totals().io()) store_io(job, *io);
  job.throttled_us = cgroup.throttled_us;
  job.oom_kills = cgroup.oom_kills;
  job.processes_seen = look_.processes_seen;
  job.threads_seen = look_.threads_seen;
  job.own_memory_bytes = own_peak_memory_bytes() + hardware_.gpu_readers().memory_bytes();
  parts_.update(look_, tree_);
  hardware_.sample(look_, node_.all_cpus(), last);
  stalls_.sample(look_, tree_, profiles_, run_);
  tree_.remember();
  sample_was_handed_out_ = true;
  return sample;
}

JobCgroup::Figures JobSampler::sample_commands(std::span<const TreeRoot> roots, bool last) {
  tree_.sample(look_, roots, {}, std::nullopt);
  const bool count_kills =
      last || !look_.sample.ended_processes.empty() || look_.number % Look::refresh_period == 0;
  return cgroup_->read([&](pid_t pid, bool in_slurm_job) { return belongs(pid, in_slurm_job, roots); },
                       count_kills);
}

JobCgroup::Figures JobSampler::sample_whole_job() {
  // The cgroup is read before the processes are listed, so that none is counted by both.
  if (!cgroup_ && finder_->guide() == "self") open_cgroup("self");
  JobCgroup::Figures cgroup = cgroup_ ? cgroup_->read({}, true) : JobCgroup::Figures{};
  if (cgroup.cpu_us && finder_->guide() == "self")
    *cgroup.cpu_us -= own_cpu_time_us() + hardware_.gpu_readers().cpu_us();
  const std::vector<TopProcess> tops = finder_->find(look_, tree_);
  if (!cgroup_ && finder_->guide()) open_cgroup(*finder_->guide());
  tree_.sample(look_, {}, tops, cgroup.cpu_us);
  return cgroup;
}

/// A single command's cgroup figure keeps our megabyte. A whole job's would keep an srun and a step.
std::int64_t JobSampler::own_bytes_in_cgroup() {
  std::int64_t bytes = hardware_.gpu_readers().memory_bytes();
  if (const auto step = own_step_memory_ ? own_step_memory_->read() : Error{}) bytes = step->needed_bytes;
  for (const auto& process : tree_.processes()) {
    if (process->hidden && !process->stat.forked_without_exec) bytes += process->memory.anonymous_bytes;
  }
  return bytes;
}

void JobSampler::sample_cpu(const JobCgroup::Figures& cgroup, std::span<const TreeRoot> roots) {
  JobRecord& job = look_.sample.job;
  const Usage& usage = tree_.totals().usage();
  const std::int64_t hidden_us = tree_.totals().hidden_cpu_us();
  std::int64_t own_us = own_cpu_time_us() + hardware_.gpu_readers().cpu_us() + hidden_us;
  for (const TreeRoot& root : roots) own_us += root.state.own_cpu_us;
  job.own_cpu_us = own_us;

  // Each is a lower bound. The cgroup also has children that nobody waited for, and us.
  cpu_us_ = std::max({cpu_us_, usage.cpu_us - hidden_us, cgroup.cpu_us.value_or(0) - own_us});
  job.cpu_us = cpu_us_;
  job.cpu_source = static_cast<std::int64_t>(cgroup.cpu_us ? UsageSource::cgroup : UsageSource::process_tree);
  job.user_us = cgroup.user_share
                    ? static_cast<std::int64_t>(*cgroup.user_share * static_cast<double>(cpu_us_))
                    : usage.user_part_us(cpu_us_);
  job.system_us = cpu_us_ - *job.user_us;
  job.minor_faults = usage.split.minor_faults;
  job.major_faults = usage.split.major_faults;
  if (look_.thread_wait_ns) job.wait_us = *look_.thread_wait_ns / 1000;

  // A short child's time arrives all at once when it is reaped. What the CPUs cannot have done since
  // the last look is carried over to the next, so that no rate is impossible.
  const std::int64_t elapsed_us =
      std::max<std::int64_t>(look_.time_us - std::exchange(last_time_us_, look_.time_us), 1);
  const std::int64_t used_us =
      std::min(cpu_us_ - paced_cpu_us_, elapsed_us * std::max(available_.count(), 1));
  paced_cpu_us_ += used_us;
  job.busy_millicpus = used_us * 1000 / elapsed_us;
}

void JobSampler::sample_paging(const JobCgroup::Figures& cgroup) {
  JobRecord& job = look_.sample.job;
  for (const auto& process : tree_.processes()) {
    if (!process->hidden) add_known(job.swap_bytes, process->memory.swap_bytes);
  }
  job.storage_wait_us = look_.storage_wait_us;
  if (!cgroup.memory || !cgroup.memory->refetched_bytes) return;
  if (!refetched_at_start_bytes_)
    refetched_at_start_bytes_ = look_.whole_job ? 0 : *cgroup.memory->refetched_bytes;
  job.refetched_bytes =
      std::max<std::int64_t>(*cgroup.memory->refetched_bytes - *refetched_at_start_bytes_, 0);
}

/// A job may bind itself to CPUs outside those that it started with.
void JobSampler::note_new_affinities() {
  const std::string* checked = &run_.cpus_available;
  for (const ThreadRecord* thread : look_.sample.changed_threads) {
    if (thread->cpus_allowed == *checked) continue;
    checked = &thread->cpus_allowed;
    const int before = available_.count();
    available_.merge(CpuSet::parse(*checked));
    if (available_.count() != before) run_.cpus_available = available_.list();
  }
}

bool JobSampler::belongs(pid_t pid, bool in_slurm_job, std::span<const TreeRoot> roots) const {
  const SystemRoot& system = look_.root;
  const auto is_ours = [&](pid_t candidate) {
    return tree_.find(candidate) != nullptr || candidate == ::getpid() ||
           (in_slurm_job && candidate == launcher_) ||
           std::ranges::any_of(roots, [&](const TreeRoot& root) { return root.state.wrapper == candidate; });
  };
  for (std::optional<pid_t> ancestor = pid; ancestor != 0; ancestor = parent_of(system, *ancestor)) {
    if (!ancestor || is_ours(*ancestor)) return true;
  }
  if (!in_slurm_job) return false;
  // Slurm's own helpers, and the job script that is waiting for us, are part of a Slurm job.
  struct stat owner{};
  if (::stat(system.path(process_path(pid, "")).c_str(), &owner) != 0 || owner.st_uid != ::geteuid())
    return true;
  for (std::optional<pid_t> ancestor = ::getppid(); ancestor.value_or(0) != 0;
       ancestor = parent_of(system, *ancestor)) {
    if (ancestor == pid) return true;
  }
  return false;
}

std::int64_t JobSampler::living_processes() const {
  return std::count_if(tree_.processes().begin(), tree_.processes().end(), [](const auto& process) {
    return process->memory.high_water_bytes > 0 && !process->hidden;
  });
}

}  // namespace jobcard
