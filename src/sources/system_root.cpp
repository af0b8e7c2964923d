#include "sources/system_root.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <cerrno>
#include <memory>
#include <utility>

#include "model/scan.hpp"

namespace jobcard {
namespace {

Descriptor open_for_reading(const std::string& path) {
  return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

/// Reads until a call returns fewer than `last_below` bytes.
std::optional<std::string_view> read_from_start(const Descriptor& file, std::size_t last_below) {
  constexpr std::size_t chunk = 8192;
  thread_local std::string buffer;
  if (!file) return std::nullopt;
  for (std::size_t size = 0;;) {
    if (buffer.size() < size + chunk) buffer.resize(2 * size + chunk);
    const ssize_t got = ::pread(file.get(), &buffer[size], buffer.size() - size, static_cast<off_t>(size));
    if (got < 0) return std::nullopt;
    size += static_cast<std::size_t>(got);
    if (std::cmp_less(got, last_below)) return std::string_view(buffer.data(), size);
  }
}

// The kernel fills a page with whole lines before it returns, so for files of short lines a read of
// under half a page was the last. That saves a system call per file and sample.
constexpr std::size_t half_a_page = 2048;

}  // namespace

bool SystemRoot::has(std::string_view absolute) const { return ::access(path(absolute).c_str(), F_OK) == 0; }

Result<std::string> SystemRoot::read(std::string_view absolute) const {
  const std::string full_path = path(absolute);
  const Descriptor file = open_for_reading(full_path);
  if (const auto text = read_from_start(file, 1)) return std::string(*text);
  const int reason = errno;
  return Error{"cannot read " + full_path, describe_errno(reason)};
}

std::optional<std::string_view> KernelFile::read() {
  if (!kept_) kept_ = open_for_reading(path_);
  const auto text = read_from_start(kept_, half_a_page);
  if (kept_.get() >= keep_below_) kept_.reset();
  return text;
}

Error KernelFile::unreadable() const {
  const int reason = errno;
  return {"cannot read " + path_, describe_errno(reason)};
}

std::optional<std::string_view> read_once(const SystemRoot& root, std::string_view absolute) {
  return read_from_start(open_for_reading(root.path(absolute)), half_a_page);
}

std::vector<std::string> folder_entries(const SystemRoot& root, const std::string& folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(root.path(folder).c_str()), ::closedir);
  while (const dirent* const entry = listing ? ::readdir(listing.get()) : nullptr) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  return names;
}

std::string read_word(const SystemRoot& root, const std::string& path) {
  return std::string(trim(read_once(root, path).value_or("")));
}

}  // namespace jobcard
