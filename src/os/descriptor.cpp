#include "os/descriptor.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "model/scan.hpp"
#include "os/clock.hpp"

namespace jobcard {

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

bool wait_until(int descriptor, short events, std::int64_t deadline_us) {
  pollfd watched{descriptor, events, 0};
  for (;;) {
    const timespec timeout = to_timespec(deadline_us - monotonic_us());
    const int ready = ::ppoll(&watched, 1, &timeout, nullptr);
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

std::vector<int> numbered_entries(const std::string& directory) {
  std::vector<int> numbers;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(directory.c_str()), ::closedir);
  while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr) {
    if (const auto number = parse_number<int>(entry->d_name)) numbers.push_back(*number);
  }
  return numbers;
}

void let_go_of(int descriptor) {
  if (descriptor > STDERR_FILENO) {
    ::close(descriptor);
    return;
  }
  const int null = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  if (null < 0 || null == descriptor) return;
  ::dup3(null, descriptor, O_CLOEXEC);
  ::close(null);
}

void let_go_of_all_but(std::initializer_list<int> kept) {
  for (const int descriptor : numbered_entries("/proc/self/fd")) {
    if (std::ranges::find(kept, descriptor) == kept.end()) let_go_of(descriptor);
  }
}

}  // namespace jobcard
