#pragma once

#include <sys/types.h>

#include <map>

#include "sources/system_root.hpp"

namespace jobcard {

/// In bytes, by descriptor. A file that is open for both is in both.
struct FilePositions {
  std::map<int, std::int64_t> readable;
  std::map<int, std::int64_t> writable;
};

/// How far a process is in its files, without pipes, sockets and devices. It asks no file system, since
/// one may hang.
FilePositions read_file_positions(const SystemRoot& root, pid_t pid);

}  // namespace jobcard
