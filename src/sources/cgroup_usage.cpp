#include "sources/cgroup_usage.hpp"

#include <unistd.h>

#include <algorithm>

#include "model/scan.hpp"

namespace jobcard {
namespace {

Reading sole_integer(std::optional<std::string_view> text) { return parse_integer(trim(text.value_or(""))); }

/// Linux 5.9 split the count in two.
Reading refetched_bytes(std::string_view stat, bool unified) {
  static const std::int64_t page_bytes = ::sysconf(_SC_PAGESIZE);
  Reading bytes =
      find_integer(stat, unified ? "workingset_refault_file" : "total_workingset_refault_file", page_bytes);
  if (!bytes) return find_integer(stat, "workingset_refault", page_bytes);
  add_known(bytes, find_integer(stat, unified ? "workingset_refault_anon" : "total_workingset_refault_anon",
                                page_bytes));
  return bytes;
}

}  // namespace

KernelFile memory_stat_file(const SystemRoot& root, const CgroupPlace& place) {
  return {root, place.job_folder() + "/memory.stat"};
}

Result<CgroupMemory> read_memory_stat(KernelFile& stat, bool unified) {
  const auto text = stat.read();
  if (!text) return stat.unreadable();
  const Reading anonymous = find_integer(*text, unified ? "anon" : "total_rss");
  const Reading shared = find_integer(*text, unified ? "shmem" : "total_shmem");
  const Reading file = find_integer(*text, unified ? "file" : "total_cache");  // Shared memory included.
  if (!anonymous || !shared || !file) return stat.malformed();
  return CgroupMemory{*anonymous + *shared, std::max<std::int64_t>(*file - *shared, 0), std::nullopt,
                      std::nullopt, refetched_bytes(*text, unified)};
}

CgroupMemoryFiles::CgroupMemoryFiles(const SystemRoot& root, const CgroupPlace& place)
    : unified_(place.unified),
      stat_(memory_stat_file(root, place)),
      charged_(root, place.job_folder() + (unified_ ? "/memory.current" : "/memory.usage_in_bytes")),
      charged_peak_(root, place.job_folder() + (unified_ ? "/memory.peak" : "/memory.max_usage_in_bytes")) {}

Result<CgroupMemory> CgroupMemoryFiles::read() {
  // First, or page cache that comes while we read would look like a spike that has passed.
  const Reading charged_peak_bytes = sole_integer(charged_peak_.read());
  auto memory = read_memory_stat(stat_, unified_);
  if (memory) {
    memory->charged_bytes = sole_integer(charged_.read());
    memory->charged_peak_bytes = charged_peak_bytes;
  }
  return memory;
}

KernelFile cpu_time_file(const SystemRoot& root, const CgroupPlace& place) {
  return {root, place.job_folder() + (place.unified ? "/cpu.stat" : "/cpuacct.usage")};
}

Result<std::int64_t> read_cpu_time_us(KernelFile& file, bool unified) {
  const auto text = file.read();
  if (!text) return file.unreadable();
  const Reading used = unified ? find_integer(*text, "usage_usec") : sole_integer(text);
  if (!used) return file.malformed();
  return unified ? *used : *used / 1000;
}

Result<std::int64_t> read_cgroup_cpu_us(const SystemRoot& root, const CgroupPlace& place) {
  KernelFile file = cpu_time_file(root, place);
  return read_cpu_time_us(file, place.unified);
}

std::optional<double> read_cgroup_user_share(const SystemRoot& root, const CgroupPlace& place) {
  const std::string_view text =
      read_once(root, place.job_folder() + (place.unified ? "/cpu.stat" : "/cpuacct.stat")).value_or("");
  const auto user = static_cast<double>(find_integer(text, place.unified ? "user_usec" : "user").value_or(0));
  const auto system =
      static_cast<double>(find_integer(text, place.unified ? "system_usec" : "system").value_or(0));
  return user + system > 0 ? std::optional(user / (user + system)) : std::nullopt;
}

Reading read_memory_limit_bytes(const SystemRoot& root, const CgroupPlace& place) {
  constexpr std::int64_t v1_unlimited_from = std::int64_t{1} << 62;
  Reading tightest;
  for (const std::string& folder : place.folders) {
    const Reading limit =
        sole_integer(read_once(root, folder + (place.unified ? "/memory.max" : "/memory.limit_in_bytes")));
    if (limit && *limit < tightest.value_or(v1_unlimited_from)) tightest = limit;
  }
  return tightest;
}

std::optional<CpuQuota> read_cpu_quota(const SystemRoot& root, const CgroupPlace& place) {
  std::optional<CpuQuota> tightest;
  for (const std::string& folder : place.folders) {
    std::string_view text =
        read_once(root, folder + (place.unified ? "/cpu.max" : "/cpu.cfs_quota_us")).value_or("");
    const std::int64_t quota_us = take_integer(text).value_or(0);
    if (quota_us <= 0) continue;
    const Reading period_us =
        place.unified ? take_integer(text) : sole_integer(read_once(root, folder + "/cpu.cfs_period_us"));
    if (period_us.value_or(0) <= 0) continue;
    const std::int64_t millicpus = quota_us * 1000 / *period_us;
    if (!tightest || millicpus < tightest->millicpus) tightest = CpuQuota{millicpus, folder};
  }
  return tightest;
}

Reading read_throttled_us(const SystemRoot& root, const CpuQuota& quota) {
  const std::string_view text = read_once(root, quota.folder + "/cpu.stat").value_or("");
  if (const Reading v1_ns = find_integer(text, "throttled_time")) return *v1_ns / 1000;
  return find_integer(text, "throttled_usec");
}

Reading read_oom_kills(const SystemRoot& root, const CgroupPlace& place) {
  const auto kills_in = [&](const std::string& file) {
    return find_integer(read_once(root, file).value_or(""), "oom_kill");
  };
  if (place.unified) {
    // v2 counts upwards, and a group without the controller has no file.
    for (auto folder = std::ranges::find(place.folders, place.job_folder()); folder != place.folders.end();
         ++folder) {
      if (const Reading kills = kills_in(*folder + "/memory.events")) return kills;
    }
    return std::nullopt;
  }
  // v1 counts a kill only in the victim's own group.
  Reading total;
  all_cgroups_under(root, place.job_folder(), [&](const std::string& folder) {
    if (const Reading kills = kills_in(folder + "/memory.oom_control")) total = total.value_or(0) + *kills;
    return place.slurm_job.has_value();
  });
  return total;
}

}  // namespace jobcard
