#include "stacks/thread_image.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstddef>
#include <thread>

#include "model/scan.hpp"
#include "os/clock.hpp"
#include "sources/system_root.hpp"
#include "sources/task_files.hpp"

namespace jobcard {
namespace {

constexpr std::size_t copied_stack_bytes = std::size_t{256} << 10;
constexpr std::int64_t stop_patience_us = 3 * second_us;

// NOLINTBEGIN(performance-no-int-to-ptr, cppcoreguidelines-pro-type-vararg)
void* as_pointer(std::uint64_t word) { return reinterpret_cast<void*>(word); }
bool trace(__ptrace_request request, pid_t tid, std::uint64_t address = 0, void* data = nullptr) {
  return ::ptrace(request, tid, as_pointer(address), data) == 0;
}
// NOLINTEND(performance-no-int-to-ptr, cppcoreguidelines-pro-type-vararg)

#ifdef __x86_64__
constexpr int stack_register = 7;
constexpr std::array older_restarted_calls{SYS_poll, SYS_select, SYS_pause};

bool read_registers(pid_t tid, ThreadImage& image) {
  user_regs_struct all{};
  iovec buffer{&all, sizeof all};
  if (!trace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &buffer) || buffer.iov_len != sizeof all) return false;
  image = {all.rip, all.rsp};
  // The rules for the linker's stubs read the instruction pointer too.
  for (const std::uint64_t value :
       {all.rax, all.rdx, all.rcx, all.rbx, all.rsi, all.rdi, all.rbp, all.rsp, all.r8, all.r9, all.r10,
        all.r11, all.r12, all.r13, all.r14, all.r15, all.rip})
    image.registers.emplace(image.registers.size(), value);
  return true;
}

/// A thread may enter a fragile call between our glance and its stop. These have done nothing if they fail,
/// so the kernel may begin them again, as it does others when no handler runs.
void undo_interruption(pid_t tid) {
  constexpr std::array repeatable{
      SYS_epoll_wait, SYS_epoll_pwait, SYS_semop,    SYS_semtimedop, SYS_rt_sigtimedwait,
      SYS_accept,     SYS_accept4,     SYS_recvfrom, SYS_recvmsg,    SYS_sendto,
      SYS_sendmsg,    SYS_read,        SYS_write};
  constexpr std::int64_t restart_unless_handled = -514;  // The kernel's ERESTARTNOHAND.
  user_regs_struct all{};
  if (trace(PTRACE_GETREGS, tid, 0, &all) && all.rax == static_cast<std::uint64_t>(-EINTR) &&
      std::count(repeatable.begin(), repeatable.end(), static_cast<std::int64_t>(all.orig_rax)) > 0)
    trace(PTRACE_POKEUSER, tid, offsetof(user_regs_struct, rax),
          as_pointer(static_cast<std::uint64_t>(restart_unless_handled)));
}
#elifdef __aarch64__
constexpr int stack_register = 31;
constexpr std::array<int, 0> older_restarted_calls{};

bool read_registers(pid_t tid, ThreadImage& image) {
  user_regs_struct all{};
  iovec buffer{&all, sizeof all};
  if (!trace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &buffer) || buffer.iov_len != sizeof all) return false;
  image = {all.pc, all.sp};
  for (const std::uint64_t value : all.regs) image.registers.emplace(image.registers.size(), value);
  image.registers[stack_register] = all.sp;
  return true;
}
#else
constexpr int stack_register = -1;
constexpr std::array<int, 0> older_restarted_calls{};

bool read_registers(pid_t, ThreadImage&) { return false; }
#endif
#ifndef __x86_64__
void undo_interruption(pid_t) {}
#endif

std::string read_thread_file(pid_t pid, pid_t tid, std::string_view file) {
  return std::string(trim(read_once(SystemRoot(), thread_path(pid, tid, file)).value_or("")));
}

char state_of(pid_t pid, pid_t tid) {
  return parse_stat(read_thread_file(pid, tid, "stat")).value_or(TaskStat{}).state;
}

/// Whether the kernel resumes this call unnoticed after a stop. Others fail with EINTR, as signal(7) lists,
/// or return after a part of their work, as a write to a pipe does.
bool resumes_unnoticed(pid_t pid, std::int64_t call, std::uint64_t first_argument) {
  constexpr std::array restarted{SYS_futex,           SYS_nanosleep, SYS_clock_nanosleep, SYS_wait4,
                                 SYS_waitid,          SYS_ppoll,     SYS_pselect6,        SYS_rt_sigsuspend,
                                 SYS_restart_syscall, SYS_flock,     SYS_fcntl,           SYS_sched_yield};
  if (call < 0 || std::count(restarted.begin(), restarted.end(), call) > 0 ||
      std::count(older_restarted_calls.begin(), older_restarted_calls.end(), call) > 0)
    return true;
  struct stat file{};
  return call == SYS_read &&
         ::stat(process_path(pid, "fd/" + std::to_string(first_argument)).c_str(), &file) == 0 &&
         S_ISFIFO(file.st_mode);
}

/// Nothing if the thread may be stopped. /proc shows the call, its arguments, and then two registers.
std::optional<ThreadImage> glance_if_fragile(pid_t pid, pid_t tid) {
  const std::string text = read_thread_file(pid, tid, "syscall");
  std::string_view rest = text;
  const Reading call = take_integer(rest);
  std::vector<std::uint64_t> words;
  for (std::string_view word = take_word(rest); word.starts_with("0x"); word = take_word(rest))
    std::from_chars(word.data() + 2, word.data() + word.size(), words.emplace_back(), 16);
  if (!call || words.size() < 2) return std::nullopt;
  if (state_of(pid, tid) != 'D' && resumes_unnoticed(pid, *call, words.front())) return std::nullopt;
  const std::uint64_t stack_pointer = words[words.size() - 2];
  return ThreadImage{words.back(), stack_pointer, {{stack_register, stack_pointer}}};
}

/// /proc does not say which call a running thread is in, so one that spends time in the kernel is watched
/// until it has been seen in its own code. Nothing if it may be stopped.
std::optional<Result<ThreadImage>> watch_if_running(pid_t pid, pid_t tid) {
  constexpr std::int64_t tick_us = 10 * millisecond_us;
  constexpr std::int64_t large_call_bytes = 16 * kibibyte;
  const auto read_stat = [&] { return parse_stat(read_thread_file(pid, tid, "stat")).value_or(TaskStat{}); };
  const auto read_io = [&] { return parse_io(read_thread_file(pid, tid, "io") + "\n").value_or(IoCounts{}); };
  const TaskStat first = read_stat();
  // Time comes in ticks, so a young thread that shows none in the kernel may still spend much there.
  if (first.state != 'R' || 200 * (first.own.system_us + tick_us) <= first.own.user_us) return std::nullopt;
  const IoCounts io_before = read_io();
  const std::int64_t deadline_us = monotonic_us() + 400 * millisecond_us;
  std::int64_t user_us = 0;
  std::int64_t system_us = 0;
  while (user_us < 3 * tick_us && system_us < 15 * tick_us && monotonic_us() < deadline_us) {
    wait_until(-1, 0, monotonic_us() + millisecond_us);
    if (auto image = glance_if_fragile(pid, tid)) return std::move(*image);
    const TaskStat now = read_stat();
    if (now.state != 'R') return std::nullopt;
    user_us = now.own.user_us - first.own.user_us;
    system_us = now.own.system_us - first.own.system_us;
  }
  const IoCounts io = read_io();
  const std::int64_t bytes =
      io.read_bytes + io.written_bytes - io_before.read_bytes - io_before.written_bytes;
  const std::int64_t calls = io.read_calls + io.write_calls - io_before.read_calls - io_before.write_calls;
  const bool stayed_in_kernel =
      user_us == 0 && (system_us > 0 || first.own.system_us > 4 * first.own.user_us);
  if (bytes <= calls * large_call_bytes && !stayed_in_kernel) return std::nullopt;
  return Error{"it is not stopped, since that could cut its system call short"};
}

ThreadImage with_stack(pid_t tid, ThreadImage image) {
  image.stack.resize(copied_stack_bytes);
  image.stack.resize(read_memory(tid, image.stack_pointer, image.stack.data(), image.stack.size()));
  return image;
}

Error explain_refusal(pid_t pid, int error) {
  if (error == ESRCH) return {thread_has_ended};
  struct stat owner{};
  if (::stat(process_path(pid, "mem").c_str(), &owner) == 0 && owner.st_uid != ::geteuid())
    return {
        "ptrace is refused, since the process is not dumpable: it is set-uid, or has cleared "
        "PR_SET_DUMPABLE"};
  const std::string scope = read_word(SystemRoot(), "/proc/sys/kernel/yama/ptrace_scope");
  if (scope == "1")
    return {
        "ptrace is refused by Yama (kernel.yama.ptrace_scope is 1); the program can allow it with "
        "prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY), or an administrator by setting that to 0"};
  if (!scope.empty() && scope != "0")
    return {"ptrace is refused by Yama (kernel.yama.ptrace_scope is " + scope +
            "), which only an administrator can change"};
  return {"ptrace is refused, perhaps by a container or a security module: " + describe_errno(error)};
}

/// Seizing sends no signal, so the thread runs on by itself if we die at any point.
Result<ThreadImage> stop_and_copy(pid_t pid, pid_t tid) {
  if (!trace(PTRACE_SEIZE, tid)) return explain_refusal(pid, errno);
  // Nothing that may give up the CPU comes between this glance and the stop.
  if (auto image = glance_if_fragile(pid, tid)) return with_stack(tid, std::move(*image));
  if (!trace(PTRACE_INTERRUPT, tid)) return explain_refusal(pid, errno);
  const std::int64_t deadline_us = monotonic_us() + stop_patience_us;
  siginfo_t stop{};
  // Without WNOWAIT the kernel would forget a signal that the thread was about to get.
  while (::waitid(P_PID, static_cast<id_t>(tid), &stop, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) ==
             0 &&
         stop.si_pid == 0) {
    if (monotonic_us() >= deadline_us) return Error{"it did not stop in time"};
    wait_until(-1, 0, monotonic_us() + 50);
  }
  if (stop.si_code != CLD_TRAPPED) return Error{thread_has_ended};
  const bool is_our_stop = stop.si_status >> 8 == PTRACE_EVENT_STOP;
  if (is_our_stop) undo_interruption(tid);
  ThreadImage image;
  const bool has_registers = read_registers(tid, image);
  if (has_registers) image = with_stack(tid, std::move(image));
  trace(PTRACE_DETACH, tid, 0, as_pointer(is_our_stop ? 0 : static_cast<std::uint64_t>(stop.si_status)));
  if (!has_registers) return Error{"its registers cannot be read"};
  return image;
}

}  // namespace

std::size_t read_memory(pid_t tid, std::uint64_t address, void* bytes, std::size_t size) {
  const iovec ours{bytes, size};
  const iovec theirs{as_pointer(address), size};
  return static_cast<std::size_t>(std::max<ssize_t>(::process_vm_readv(tid, &ours, 1, &theirs, 1, 0), 0));
}

Failure find_obstacle(pid_t pid) {
  if (stack_register < 0) return Error{"only the stacks of x86-64 and AArch64 can be read"};
  // Another `jobcard stacks` holds a thread only for a moment.
  const std::int64_t deadline_us = monotonic_us() + 20 * millisecond_us;
  while (find_integer(read_thread_file(pid, pid, "status"), "TracerPid:") > Reading(0)) {
    if (monotonic_us() >= deadline_us)
      return Error{"ptrace is refused, since a debugger or another tracer is attached"};
    wait_until(-1, 0, monotonic_us() + 2 * millisecond_us);
  }
  // This takes the same right as attaching, and then fails for the address.
  char byte = 0;
  errno = 0;
  read_memory(pid, 0, &byte, 1);
  return errno == EPERM ? Failure(explain_refusal(pid, errno)) : std::nullopt;
}

Result<ThreadImage> take_image(pid_t pid, pid_t tid) {
  if (state_of(pid, tid) == 'Z') return Error{thread_has_ended};
  if (auto from_outside = watch_if_running(pid, tid))
    return *from_outside ? with_stack(tid, std::move(**from_outside)) : *from_outside;
  // A thread that has not stopped cannot be detached from, except by the end of the thread that traces it.
  Result<ThreadImage> image = Error{};
  std::thread([&] { image = stop_and_copy(pid, tid); }).join();
  return image;
}

std::string describe_kernel_state(pid_t pid, pid_t tid) {
  const char state = state_of(pid, tid);
  if (state == 'R') return "running";
  if (state == 'T' || state == 't') return "stopped";
  const std::string wait = read_thread_file(pid, tid, "wchan");
  return (state == 'D' ? "blocked" : "sleeping") + (wait.empty() || wait == "0" ? "" : " in " + wait);
}

}  // namespace jobcard
