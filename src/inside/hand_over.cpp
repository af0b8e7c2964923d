#include "inside/hand_over.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string_view>

#include "inside/undisturbed.hpp"
#include "segments/message.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace jobcard {
namespace {

struct Launch {
  bool is_read;
  std::int32_t slurm_step;
  std::array<char, 512> collectors;
};
Launch launch;

/// Programs overwrite their environment, so it is copied when we are loaded.
[[gnu::constructor(101)]] void read_launch() {
  if (launch.is_read) return;
  const char* const names = std::getenv(collectors_variable);
  if (names != nullptr) std::strncpy(launch.collectors.data(), names, launch.collectors.size() - 1);
  const char* const step = std::getenv("SLURM_STEP_ID");
  launch.slurm_step = step != nullptr ? static_cast<std::int32_t>(std::strtol(step, nullptr, 10)) : -1;
  launch.is_read = true;
}

/// The kernel keeps the message until the collector gets round to it, even if we are gone by then.
bool send_to(std::string_view name, int memory) {
  const AbstractAddress address(name);
  const int socket = ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (socket < 0) return false;
  const char nothing = 0;
  const bool sent = ::connect(socket, address.get(), address.size()) == 0 && own_users_peer(socket) >= 0 &&
                    send_with_descriptor(socket, &nothing, 1, memory);
  ::close(socket);
  return sent;
}

bool send_to_collectors(int memory) {
  bool sent = false;
  for (const char* name = launch.collectors.data(); *name != '\0';) {
    const char* const end = ::strchrnul(name, ':');
    sent = send_to({name, end}, memory) || sent;
    name = *end == ':' ? end + 1 : end;
  }
  return sent;
}

void* map_sealed(int memory, std::size_t bytes) {
  // A file past the limit would raise SIGXFSZ, and one that can shrink SIGBUS in the collector.
  rlimit file_size{};
  if (::getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur < bytes ||
      ::ftruncate(memory, static_cast<off_t>(bytes)) != 0 ||
      ::fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
    return nullptr;
  void* const start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
  if (start == MAP_FAILED) return nullptr;
  ::madvise(start, bytes, MADV_DONTDUMP);
  ::madvise(start, bytes, MADV_NOHUGEPAGE);
  return start;
}

}  // namespace

bool collectors_named() {
  read_launch();
  return launch.collectors[0] != '\0';
}

bool needs_kernel_clock() {
#ifdef __x86_64__
  const Undisturbed caller;
  std::array<char, 16> source{};
  const int file =
      ::open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
  const bool kernel_trusts_it = file >= 0 && ::read(file, source.data(), source.size() - 1) > 0 &&
                                std::strcmp(source.data(), "tsc\n") == 0;
  if (file >= 0) ::close(file);
  if (kernel_trusts_it) return false;
  // A guest's kernel prefers the host's clock even where the counter is steady.
  std::array<unsigned, 4> r{};
  const bool is_guest = __get_cpuid(1, r.data(), &r[1], &r[2], &r[3]) != 0 && (r[2] >> 31U) != 0;
  return !is_guest || __get_cpuid(0x80000007, r.data(), &r[1], &r[2], &r[3]) == 0 || (r[3] & 0x100U) == 0;
#else
  return false;
#endif
}

SegmentHeader* share_segment(SegmentKind kind, std::size_t bytes) {
  if (!collectors_named()) return nullptr;
  const Undisturbed caller;
  const auto memory =
      static_cast<int>(::syscall(SYS_memfd_create, segment_file_name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (memory < 0) return nullptr;
  auto* header = static_cast<SegmentHeader*>(map_sealed(memory, bytes));
  if (header != nullptr) {
    header->version = segment_version;
    header->kind = kind;
    header->pid = ::getpid();
    header->slurm_step = launch.slurm_step;
    header->ticks_are_ns = needs_kernel_clock() ? 1 : 0;
    header->created_ticks = read_ticks(header->ticks_are_ns != 0);
  }
  if (header != nullptr && !send_to_collectors(memory)) {
    ::munmap(header, bytes);
    header = nullptr;
  }
  ::close(memory);
  return header;
}

}  // namespace jobcard
