#pragma once

#include <string>
#include <vector>

#include "model/units.hpp"
#include "os/descriptor.hpp"

namespace jobcard {

/// One job's folder in a store, held open so that nothing is removed through a symbolic link.
class JobFolder {
 public:
  struct File {
    std::string name;
    std::int64_t bytes;
    std::int64_t modified_unix_us;
  };

  /// What is no real folder has no recordings.
  static Result<JobFolder> open(const std::string& store, const std::string& name);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// The plain files of this user that have a recording's name and first line.
  [[nodiscard]] const std::vector<File>& recordings() const { return recordings_; }

  /// Removes those and their stored stacks, and then the folder if they were all that it held.
  [[nodiscard]] Failure remove() const;

 private:
  std::string path_;
  Descriptor folder_;
  std::vector<File> recordings_;
};

}  // namespace jobcard
