#include "recording/background_file.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "os/descriptor.hpp"

namespace jobcard {
namespace {

constexpr std::size_t largest_backlog_bytes = std::size_t{16} << 20;
constexpr std::string_view stalled = "the file system does not answer";

/// -1 with errno set on failure. Folders on the way are made private too.
int create_with_folders(const std::string& path) {
  const auto create = [&] {
    return ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
  };
  const int file = create();
  if (file >= 0 || errno != ENOENT) return file;
  for (std::size_t slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    const std::string folder = path.substr(0, slash);
    if (::access(folder.c_str(), F_OK) != 0 && ::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
      return -1;
  }
  return create();
}

}  // namespace

struct BackgroundFile::Shared {
  std::string path;
  std::mutex mutex;
  std::condition_variable changed;
  std::string backlog;
  bool durable = false;
  bool closing = false;
  bool busy = true;
  std::string failure_cause;

  void fail(std::string_view cause) {
    if (failure_cause.empty()) failure_cause = cause;
  }
};

BackgroundFile::BackgroundFile(std::string path) : shared_(std::make_shared<Shared>()) {
  shared_->path = std::move(path);
  // A thread's stack follows `ulimit -s`, which jobs often set beyond what can be mapped.
  pthread_attr_t small_stack;
  ::pthread_attr_init(&small_stack);
  ::pthread_attr_setstacksize(&small_stack, std::size_t{256} << 10);
  ::pthread_setattr_default_np(&small_stack);
  ::pthread_attr_destroy(&small_stack);
  try {
    // Detached, because a thread stuck in the kernel could never be joined.
    std::thread(write_until_closed, shared_).detach();
  } catch (const std::system_error& error) {
    shared_->fail(error.what());
    shared_->busy = false;
  }
}

BackgroundFile::~BackgroundFile() { close(0); }

void BackgroundFile::write_until_closed(const std::shared_ptr<Shared>& shared) {
  const int file = create_with_folders(shared->path);
  int error = file < 0 ? errno : 0;
  std::unique_lock lock(shared->mutex);
  while (error == 0 && !(shared->closing && shared->backlog.empty())) {
    if (shared->backlog.empty()) {
      shared->busy = false;
      shared->changed.notify_all();
      shared->changed.wait(lock);
      shared->busy = true;
      continue;
    }
    const std::string bytes = std::exchange(shared->backlog, {});
    const bool durable = std::exchange(shared->durable, false);
    lock.unlock();
    // Some file systems cannot sync, and say so with EINVAL.
    if (!write_all(file, bytes) || (durable && ::fdatasync(file) != 0 && errno != EINVAL)) error = errno;
    lock.lock();
  }
  lock.unlock();
  if (file >= 0 && ::close(file) != 0 && error == 0) error = errno;  // NFS reports a full quota here.
  lock.lock();
  if (error != 0) shared->fail(describe_errno(error));
  shared->backlog.clear();
  shared->busy = false;
  shared->closing = false;
  shared->changed.notify_all();
}

void BackgroundFile::append(std::string_view bytes, bool durable) {
  const std::scoped_lock lock(shared_->mutex);
  if (shared_->backlog.size() > largest_backlog_bytes) shared_->fail(stalled);
  if (!shared_->failure_cause.empty()) return;
  shared_->backlog += bytes;
  shared_->durable = shared_->durable || durable;
  shared_->changed.notify_all();
}

bool BackgroundFile::drain(std::int64_t patience_us) {
  std::unique_lock lock(shared_->mutex);
  return shared_->changed.wait_for(lock, std::chrono::microseconds(patience_us), [&] {
    return !shared_->failure_cause.empty() ||
           (!shared_->busy && !shared_->closing && shared_->backlog.empty());
  });
}

void BackgroundFile::close(std::int64_t patience_us) {
  {
    const std::scoped_lock lock(shared_->mutex);
    shared_->closing = true;
    shared_->changed.notify_all();
  }
  if (drain(patience_us)) return;
  const std::scoped_lock lock(shared_->mutex);
  shared_->fail(stalled);
}

Failure BackgroundFile::failure() const {
  const std::scoped_lock lock(shared_->mutex);
  if (shared_->failure_cause.empty()) return std::nullopt;
  return Error{"cannot save the recording " + shared_->path, shared_->failure_cause,
               "The job is not affected. Name another folder with --output or JOBCARD_DIR."};
}

}  // namespace jobcard
