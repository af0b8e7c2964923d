#include "recording/job_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>

#include "model/scan.hpp"
#include "recording/frame.hpp"
#include "recording/store.hpp"

namespace jobcard {
namespace {

Result<bool> starts_as_recording(const Descriptor& folder, const std::string& name, const std::string& path) {
  const Descriptor file(::openat(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  std::array<char, 32> bytes{};
  const ssize_t got = file ? ::read(file.get(), bytes.data(), bytes.size()) : -1;
  if (got < 0) return Error{"cannot read " + path, describe_errno(errno)};
  std::string_view head(bytes.data(), static_cast<std::size_t>(got));
  if (!head.starts_with(format_name) || !head.contains('\n')) return false;
  return parse_integer(take_until(head, '\n').substr(format_name.size())).has_value();
}

}  // namespace

Result<JobFolder> JobFolder::open(const std::string& store, const std::string& name) {
  JobFolder job;
  job.path_ = store + "/" + name;
  job.folder_ = Descriptor(::open(job.path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!job.folder_ && (errno == ENOTDIR || errno == ELOOP || errno == ENOENT)) return job;
  if (!job.folder_) return Error{"cannot list " + job.path_, describe_errno(errno)};
  const auto paths = list_recordings(job.path_);
  if (!paths) return paths.error();
  for (const std::string& path : *paths) {
    std::string file = path.substr(path.rfind('/') + 1);
    struct stat status{};
    if (!is_recording_name(file) ||
        ::fstatat(job.folder_.get(), file.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode) || status.st_uid != ::geteuid())
      continue;
    const auto is_ours = starts_as_recording(job.folder_, file, path);
    if (!is_ours) return is_ours.error();
    if (*is_ours)
      job.recordings_.push_back({std::move(file), status.st_size,
                                 status.st_mtim.tv_sec * second_us + status.st_mtim.tv_nsec / 1000});
  }
  return job;
}

Failure JobFolder::remove() const {
  for (const File& file : recordings_) {
    if (::unlinkat(folder_.get(), file.name.c_str(), 0) != 0 && errno != ENOENT)
      return Error{"cannot remove " + path_ + "/" + file.name, describe_errno(errno)};
  }
  for (const std::string& path : list_stored_stacks(path_))
    ::unlinkat(folder_.get(), path.substr(path.rfind('/') + 1).c_str(), 0);
  ::rmdir(path_.c_str());  // It refuses a link, and a folder that holds anything.
  return std::nullopt;
}

}  // namespace jobcard
