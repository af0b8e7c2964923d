#include "exports/scratch.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "os/environment.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_held_bytes = std::size_t{1} << 20;

std::string folder() {
  const std::string chosen = variable("TMPDIR");
  return chosen.empty() ? "/var/tmp" : chosen;
}

}  // namespace

void Scratch::check(bool succeeded) {
  if (succeeded || failure_) return;
  const int reason = errno;
  failure_ = Error{"cannot sort the series in " + folder(), describe_errno(reason),
                   "Set TMPDIR to a folder with room for a file of the export's size."};
}

void Scratch::store(std::string_view bytes) {
  if (!file_ && !failure_) {
    std::string name = folder() + "/.jobcard-XXXXXX";
    file_ = Descriptor(::mkostemp(name.data(), O_CLOEXEC));
    check(file_ && ::unlink(name.c_str()) == 0);
  }
  if (!failure_) check(write_all(file_.get(), bytes));
  stored_bytes_ += bytes.size();
}

std::size_t Scratch::append(std::string_view bytes) {
  const std::size_t offset = stored_bytes_ + tail_.size();
  if (tail_.size() + bytes.size() <= most_held_bytes) {
    tail_ += bytes;
  } else {
    store(tail_);
    store(bytes);
    tail_.clear();
  }
  return offset;
}

void Scratch::read(std::size_t offset, std::span<char> into) {
  if (offset >= stored_bytes_) {
    tail_.copy(into.data(), into.size(), offset - stored_bytes_);
    return;
  }
  while (!into.empty() && !failure_) {
    errno = EIO;
    const ssize_t got = ::pread(file_.get(), into.data(), into.size(), static_cast<off_t>(offset));
    check(got > 0);
    const auto size = static_cast<std::size_t>(std::max<ssize_t>(got, 0));
    offset += size;
    into = into.subspan(size);
  }
  std::ranges::fill(into, '\0');
}

}  // namespace jobcard
