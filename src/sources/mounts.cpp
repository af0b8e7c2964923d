#include "sources/mounts.hpp"

#include "model/scan.hpp"

namespace jobcard {
namespace {

/// The kernel writes blanks and backslashes in paths as \ooo.
std::string unescape(std::string_view text) {
  std::string path(take_until(text, '\\'));
  while (text.size() >= 3) {
    path += static_cast<char>((text[0] - '0') * 64 + (text[1] - '0') * 8 + (text[2] - '0'));
    text.remove_prefix(3);
    path += take_until(text, '\\');
  }
  return path;
}

}  // namespace

std::vector<Mount> read_mounts(const SystemRoot& root) {
  std::vector<Mount> mounts;
  const auto file = root.read("/proc/self/mountinfo");
  for (std::string_view text = file ? *file : std::string_view{}; !text.empty();) {
    std::string_view line = take_until(text, '\n');
    const std::size_t separator = line.find(" - ");
    if (separator == std::string_view::npos) continue;
    std::string_view tail = line.substr(separator + 3);
    Mount& mount = mounts.emplace_back();
    skip_words(line, 3);
    mount.root = unescape(take_word(line));
    mount.point = unescape(take_word(line));
    mount.type = take_word(tail);
    mount.options = tail.substr(tail.rfind(' ') + 1);
  }
  return mounts;
}

}  // namespace jobcard
