#include "wrapper/reaper.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include "sources/system_root.hpp"

namespace jobcard {
namespace {

std::int64_t to_us(const timeval& time) { return time.tv_sec * second_us + time.tv_usec; }

}  // namespace

int reap_into(ReapedUsage& usage, pid_t child) {
  // wait4 has no byte counts, but the kernel adds the child's to ours as it is reaped.
  KernelFile own_io(SystemRoot(), "/proc/self/io");
  const std::string_view text = own_io.read().value_or("");
  auto before = parse_io(text);
  int status = 0;
  rusage used{};
  ::wait4(child, &status, 0, &used);
  const auto after = parse_io(own_io.read().value_or(""));
  if (before && after) {
    before->read_bytes += std::ssize(text);
    before->read_calls += 1;
    add_counts(usage.io, *after);
    add_counts(usage.io, *before, -1);
    usage.io_known = true;
  }
  add_counts(usage.cpu, {to_us(used.ru_utime), to_us(used.ru_stime), used.ru_minflt, used.ru_majflt});
  usage.largest_resident_bytes = std::max(usage.largest_resident_bytes, used.ru_maxrss * kibibyte);
  return status;
}

}  // namespace jobcard
