#include "os/line_reader.hpp"

#include <unistd.h>

#include <cerrno>
#include <utility>

namespace jobcard {

bool LineReader::read_more(const std::function<void(std::string_view)>& take_line) {
  constexpr std::size_t chunk = 65536;
  constexpr std::size_t longest_line = 16 * chunk;
  const std::size_t old_size = unfinished_.size();
  unfinished_.resize(old_size + chunk);
  const ssize_t got = ::read(descriptor_, &unfinished_[old_size], chunk);
  const bool open = got > 0 || (got < 0 && (errno == EINTR || errno == EAGAIN));
  if (got < 0 && !open) error_ = errno;
  unfinished_.resize(old_size + static_cast<std::size_t>(got > 0 ? got : 0));
  std::size_t begin = 0;
  for (std::size_t end = unfinished_.find('\n', old_size); end != std::string::npos;
       end = unfinished_.find('\n', begin)) {
    take_line(std::string_view(unfinished_).substr(begin, end - begin));
    begin = end + 1;
  }
  unfinished_.erase(0, begin);
  if (!unfinished_.empty() && (!open || unfinished_.size() > longest_line))
    take_line(std::exchange(unfinished_, {}));
  if (!open) descriptor_ = -1;
  return open;
}

}  // namespace jobcard
