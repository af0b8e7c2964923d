#include "sources/task_files.hpp"

#include <unistd.h>

#include "model/scan.hpp"

namespace jobcard {
namespace {

/// No machine has so many bytes or microseconds, and sums of smaller counts cannot overflow.
constexpr std::int64_t impossible_count = std::int64_t{1} << 58;

/// Takes numbers one after another and remembers whether any was missing.
class Fields {
 public:
  explicit Fields(std::string_view text) : text_(text) {}

  std::int64_t next(int skipped = 0) {
    skip_words(text_, skipped);
    const Reading number = take_integer(text_);
    complete_ = complete_ && number;
    return number.value_or(0);
  }
  std::int64_t next_time_us(int skipped = 0) {
    const Reading time_us = ticks_to_us(next(skipped));
    complete_ = complete_ && time_us;
    return time_us.value_or(0);
  }
  [[nodiscard]] bool complete() const { return complete_; }

 private:
  std::string_view text_;
  bool complete_ = true;
};

Reading find_size_bytes(std::string_view text, std::string_view key) {
  const Reading bytes = find_integer(text, key, kibibyte);
  return bytes >= 0 && bytes < impossible_count ? bytes : std::nullopt;
}

}  // namespace

std::string process_path(pid_t pid, std::string_view file) {
  return ("/proc/" + std::to_string(pid) + "/").append(file);
}

std::string thread_path(pid_t pid, pid_t tid, std::string_view file) {
  return (process_path(pid, "task/") + std::to_string(tid) + "/").append(file);
}

std::int64_t tick_us() {
  static const std::int64_t length = second_us / ::sysconf(_SC_CLK_TCK);
  return length;
}

Reading ticks_to_us(Reading ticks) {
  return ticks && *ticks >= 0 && *ticks < impossible_count / tick_us() ? Reading(*ticks * tick_us())
                                                                       : std::nullopt;
}

std::optional<TaskStat> parse_stat(std::string_view text) {
  constexpr std::int64_t fork_without_exec_flag = 0x40;
  // The name may hold spaces, brackets and newlines; nothing after it can.
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(')');
  if (close == std::string_view::npos || open > close || close + 3 > text.size()) return std::nullopt;

  TaskStat stat;
  stat.name = text.substr(open + 1, close - open - 1);
  stat.state = text[close + 2];
  Fields fields(text.substr(close + 3));
  stat.parent = static_cast<pid_t>(fields.next());
  stat.forked_without_exec = (fields.next(4) & fork_without_exec_flag) != 0;
  stat.own.minor_faults = fields.next();
  stat.reaped_children.minor_faults = fields.next();
  stat.own.major_faults = fields.next();
  stat.reaped_children.major_faults = fields.next();
  stat.own.user_us = fields.next_time_us();
  stat.own.system_us = fields.next_time_us();
  stat.reaped_children.user_us = fields.next_time_us();
  stat.reaped_children.system_us = fields.next_time_us();
  stat.threads = fields.next(2);
  stat.start_since_boot_us = fields.next_time_us(1);
  stat.stack_address = fields.next(5);
  stat.leads_process = fields.next(9) != -1;  // Only a process has an exit signal.
  stat.last_cpu = fields.next();
  if (!fields.complete()) return std::nullopt;
  return stat;
}

std::optional<SchedulerStat> parse_schedstat(std::string_view text) {
  Fields fields(text);
  const SchedulerStat stat{fields.next(), fields.next(), fields.next()};
  if (!fields.complete()) return std::nullopt;
  return stat;
}

ThreadStatus parse_thread_status(std::string_view status) {
  // These lines come last.
  status.remove_prefix(std::min(status.rfind("\nCpus_allowed_list:"), status.size()));
  return {std::string(find_line(status, "Cpus_allowed_list:").value_or("")),
          find_integer(status, "voluntary_ctxt_switches:"),
          find_integer(status, "nonvoluntary_ctxt_switches:")};
}

std::optional<ResidentMemory> parse_resident_memory(std::string_view status) {
  const Reading anonymous = find_size_bytes(status, "RssAnon:");
  if (!anonymous) return std::nullopt;
  const auto bytes = [&](std::string_view key) { return find_size_bytes(status, key).value_or(0); };
  return ResidentMemory{*anonymous, bytes("RssShmem:"), bytes("RssFile:"), bytes("VmSwap:"), bytes("VmHWM:")};
}

std::optional<ProportionalMemory> parse_smaps_rollup(std::string_view text, const ResidentMemory& resident) {
  const Reading anonymous = find_size_bytes(text, "Pss_Anon:");
  const Reading shared = find_size_bytes(text, "Pss_Shmem:");
  if (anonymous && shared) return ProportionalMemory{*anonymous, *shared};

  const Reading all = find_size_bytes(text, "Pss:");
  if (!all) return std::nullopt;
  const std::int64_t at_least =
      std::clamp(*all - resident.file_bytes, std::int64_t{0}, resident.needed_bytes());
  const std::int64_t anonymous_part = std::min(at_least, resident.anonymous_bytes);
  return ProportionalMemory{anonymous_part, at_least - anonymous_part};
}

std::optional<IoCounts> parse_io(std::string_view text) {
  Fields fields(text);
  const IoCounts counts{fields.next(1), fields.next(1), fields.next(1),
                        fields.next(1), fields.next(1), fields.next(1)};
  if (!fields.complete()) return std::nullopt;
  return counts;
}

std::vector<pid_t> parse_pids(std::string_view text) {
  std::vector<pid_t> pids;
  while (const auto pid = parse_number<pid_t>(take_word(text))) pids.push_back(*pid);
  return pids;
}

}  // namespace jobcard
