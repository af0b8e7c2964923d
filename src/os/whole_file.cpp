#include "os/whole_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "os/clock.hpp"

namespace jobcard {

WholeFile::WholeFile(std::string path) : path_(std::move(path)) {
  // A limit on file size is then an error, and not a death.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  struct stat old{};
  const bool exists = ::stat(path_.c_str(), &old) == 0;
  if (path_ == "-" || path_ == "/dev/stdout" || (exists && !S_ISREG(old.st_mode))) {
    file_ = Descriptor(path_ == "-" || path_ == "/dev/stdout" ? ::dup(STDOUT_FILENO)
                                                              : ::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
    check(static_cast<bool>(file_));
    return;
  }
  std::error_code ignored;
  const std::filesystem::path target =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path_, ignored), ignored);
  target_ = ignored ? path_ : target.native();
  const std::filesystem::path folder = std::filesystem::path(target_).parent_path();
  draft_ = folder / (".jobcard-" + std::to_string(::getpid()) + "-" + std::to_string(monotonic_us()));
  check(!exists || ::access(target_.c_str(), W_OK) == 0);
  if (failure_) return;
  // A file without a name leaves nothing behind if we are killed, but NFS and Lustre have none.
  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  file_ = Descriptor(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (file_) return;
  file_ = Descriptor(::open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  draft_has_name_ = static_cast<bool>(file_);
  check(draft_has_name_);
}

WholeFile::~WholeFile() {
  if (draft_has_name_) ::unlink(draft_.c_str());
}

void WholeFile::check(bool succeeded) {
  if (succeeded || failure_) return;
  failure_ = path_ == "-" ? Error{"cannot write the output", describe_errno(errno)}
                          : Error{"cannot write " + path_, describe_errno(errno), "Name another file."};
}

void WholeFile::write(std::string_view bytes) {
  if (!failure_) check(write_all(file_.get(), bytes));
}

Failure WholeFile::store() {
  // A file server reports a full quota only now.
  if (!failure_ && !target_.empty()) check(::fdatasync(file_.get()) == 0);
  return failure_;
}

Failure WholeFile::finish() {
  if (store() || target_.empty()) return failure_;
  if (!draft_has_name_) {
    const std::string self = "/proc/self/fd/" + std::to_string(file_.get());
    draft_has_name_ = ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) == 0;
    check(draft_has_name_);
  }
  if (!failure_) check(::rename(draft_.c_str(), target_.c_str()) == 0);
  return failure_;
}

}  // namespace jobcard
