#include "recording/newest_first.hpp"

#include <sys/stat.h>

#include "recording/store.hpp"

namespace jobcard {

NewestFirst::NewestFirst(std::string store, const std::vector<std::string>& ids) : store_(std::move(store)) {
  for (const std::string& id : ids) {
    struct stat folder{};
    if (const Reading start_us = start_of_run_id(id)) {
      entries_.push({{id, *start_us, *start_us}, true});
    } else if (::stat((store_ + "/" + id).c_str(), &folder) == 0 && S_ISDIR(folder.st_mode)) {
      entries_.push({{id, 0, (folder.st_mtim.tv_sec + 1) * second_us}, false});
    }
  }
}

std::optional<StoredJob> NewestFirst::next() {
  while (!entries_.empty()) {
    Entry entry = entries_.top();
    entries_.pop();
    if (entry.is_exact) return entry.job;
    const auto paths = list_recordings(store_ + "/" + entry.job.id);
    if (paths && !paths->empty()) {
      entry.job.first_unix_us = start_of_run_id(run_id_of(paths->back())).value_or(0);
      entry.job.last_unix_us = start_of_run_id(run_id_of(paths->front())).value_or(entry.job.last_unix_us);
    }
    entries_.push({std::move(entry.job), true});
  }
  return std::nullopt;
}

}  // namespace jobcard
