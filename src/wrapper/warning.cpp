#include "wrapper/warning.hpp"

#include <poll.h>

#include "model/printable.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

void warn(std::string_view message) {
  if (wait_until(STDERR_FILENO, POLLOUT, monotonic_us() + second_us)) {
    write_all(STDERR_FILENO, "jobcard: " + printable(message) + "\n");
  }
}

}  // namespace jobcard
