#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "sources/system_root.hpp"

namespace jobcard {

/// A folder that stands for `/`, gone at the end of the test.
class Tree {
 public:
  Tree() : folder_((std::filesystem::temp_directory_path() / "jobcard-unit-XXXXXX").string()) {
    if (::mkdtemp(folder_.data()) == nullptr) std::abort();
    root_ = SystemRoot(folder_);
  }
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  ~Tree() { std::filesystem::remove_all(folder_); }

  std::string write(const std::string& absolute, const std::string& content) {
    const std::filesystem::path path = folder_ + absolute;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << content;
    return path;
  }

  /// Unpacks a real machine's files, which lie beside the checkout, and makes them the root.
  bool unpack_capture(const std::string& name) {
    const std::string archive = SOURCE_FOLDER "/../shared/field/captures/" + name + ".tar.gz";
    if (!std::filesystem::exists(archive)) return false;
    const std::string command = "tar --strip-components=1 -xzf '" + archive + "' -C '" + folder_ + "'";
    return std::system(command.c_str()) == 0;  // NOLINT(cert-env33-c,bugprone-command-processor)
  }

  [[nodiscard]] const SystemRoot& root() const { return root_; }

 private:
  std::string folder_;
  SystemRoot root_;
};

inline constexpr const char* no_captures = "captures of real machines are not beside this checkout";

}  // namespace jobcard
