#pragma once

#include <optional>
#include <queue>
#include <string>
#include <vector>

#include "model/units.hpp"

namespace jobcard {

struct StoredJob {
  std::string id;
  /// By the names of its files: when it was first recorded, and when its latest recording began.
  std::int64_t first_unix_us = 0;
  std::int64_t last_unix_us = 0;
};

/// Gives a store's jobs by when their latest recording began. It opens no file, and lists only the folders of
/// Slurm jobs whose turn has come.
class NewestFirst {
 public:
  /// `ids` name folders of the store.
  NewestFirst(std::string store, const std::vector<std::string>& ids);

  std::optional<StoredJob> next();

 private:
  struct Entry {
    StoredJob job;
    bool is_exact;  ///< Otherwise `last_unix_us` is the folder's last change, which cannot be earlier.

    bool operator<(const Entry& other) const { return job.last_unix_us < other.job.last_unix_us; }
  };

  std::string store_;
  std::priority_queue<Entry> entries_;
};

}  // namespace jobcard
