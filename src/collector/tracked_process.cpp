#include "collector/tracked_process.hpp"

#include "collector/io_columns.hpp"
#include "collector/last_stretch.hpp"
#include "collector/protocol.hpp"
#include "os/clock.hpp"
#include "segments/segment.hpp"
#include "sources/launch.hpp"

namespace jobcard {

TrackedProcess::TrackedProcess(Look& look, pid_t process_id, clockid_t cpu_clock, TaskStat first_stat,
                               const std::string& step)
    : pid(process_id),
      threads(pid, ++look.serials, step),
      stat(std::move(first_stat)),
      cpu_clock_(cpu_clock),
      stat_file_(look.root, process_path(pid, "stat")),
      status_file_(look.root, process_path(pid, "status")),
      io_file_(look.root, process_path(pid, "io")) {
  record.serial = look.serials;
  record.step = step;
  record.pid = pid;
  record.parent_pid = stat.parent;
  record.start_us = look.since_start_us(stat.start_since_boot_us);
}

std::unique_ptr<TrackedProcess> TrackedProcess::open(Look& look, pid_t pid, const TaskStat& stat,
                                                     const std::string& step, bool hidden_by_parent) {
  clockid_t cpu_clock{};
  if (::clock_getcpuclockid(pid, &cpu_clock) != 0) return nullptr;
  auto process = std::make_unique<TrackedProcess>(look, pid, cpu_clock, stat, step);
  process->hides_children = hidden_by_parent;
  if (!process->sample(look, true)) return nullptr;

  return process;
}

bool TrackedProcess::sample(Look& look, bool force) {
  // Unlike /proc, the clock is exact. It is read first, so that `stat` vouches for whose it was.
  const Reading cpu_us = read_clock_us(cpu_clock_);
  if (!cpu_us) return false;
  was_read =
      force || *cpu_us != own.cpu_us || (record.serial.value_or(0) + look.number) % Look::refresh_period == 0;
  const std::int64_t growth_us = *cpu_us - own.cpu_us;
  if (was_read) {
    auto fresh = parse_stat(stat_file_.read().value_or(""));
    if (!fresh || fresh->start_since_boot_us != stat.start_since_boot_us) return false;
    // While it is being reaped its time is in its parent's already, and it may show no parent.
    if (fresh->state == 'X' || fresh->threads == 0) return false;
    const bool is_new = !record.time_us;
    const bool new_program = fresh->forked_without_exec != stat.forked_without_exec ||
                             (fresh->stack_address != 0 && fresh->stack_address != stat.stack_address);
    stat = std::move(*fresh);
    own = {*cpu_us, stat.own};
    if (is_new || new_program) {
      read_environment(look);
      memory_before = {};
      sharing = {};
    }
    hides_children =
        hides_children || (look.whole_job && (stat.name == control_name || stat.name == sentry_name));
    hidden = hides_children || (look.whole_job && is_own_process_name(stat.name));
    if (hidden && counted) leave_list(look);
    record.name = stat.name;
    record.cpu_us = own.cpu_us;
    record.user_us = own.split.user_us;
    record.system_us = own.split.system_us;
    threads.sample(look, stat, growth_us);
    read_memory(look);
    read_io(look);
  } else {
    threads.sleep_on(look);
  }
  const Reading waited_us = threads.take_storage_wait_us();
  add_known(record.storage_wait_us, waited_us);
  if (!hidden) add_known(look.storage_wait_us, waited_us);
  busy_cpus = memory.high_water_bytes > 0 ? jobcard::busy_cpus(record, growth_us, look.time_us) : 0;
  record.time_us = look.time_us;
  return true;
}

/// A shell's child that has become jobcard is listed as what it was, up to the last look.
void TrackedProcess::leave_list(Look& look) {
  threads.end_all(look, 0);
  look.sample.ended_processes.push_back(record);
  counted = false;
  record.serial = ++look.serials;
  threads = ThreadSet(pid, look.serials, record.step);
}

void TrackedProcess::read_environment(const Look& look) {
  const auto environment = look.root.read(process_path(pid, "environ"));
  if (!environment) return;
  if (const auto launch = parse_launch(*environment)) record.rank = launch->rank;
  if (find_variable(*environment, "LD_PRELOAD").contains(probe_path_end)) record.probe = 1;
}

void TrackedProcess::read_memory(const Look& look) {
  const std::string_view status = status_file_.read().value_or("");
  auto resident = parse_resident_memory(status);
  if (!status.empty()) record.cpus_allowed = parse_thread_status(status).cpus_allowed;
  // When the first thread has left through pthread_exit, only the others show the memory.
  if (const pid_t other = resident ? 0 : threads.other_thread(); other != 0) {
    resident = parse_resident_memory(read_once(look.root, thread_path(pid, other, "status")).value_or(""));
  }
  memory = resident.value_or(ResidentMemory{});
  if (!resident) return;
  record.memory_bytes = memory.needed_bytes();
  record.memory_peak_bytes = std::max(record.memory_peak_bytes, record.memory_bytes);
  record.mapped_file_bytes = memory.file_bytes;
  record.swap_bytes = memory.swap_bytes;
}

void TrackedProcess::read_io(const Look& look) {
  const auto counts = parse_io(io_file_.read().value_or(""));
  if (!counts) return;
  if (!hidden) small_calls_.sample(look, io.value_or(IoCounts{}), *counts, record);
  io = counts;
  store_io(record, *counts);
}

}  // namespace jobcard
