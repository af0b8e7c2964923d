#pragma once
// What the stand-ins for GPU libraries share. Each is told of its devices by a file with a line for each:
// `KIND key=value...`. The file is read again at every call, so a test may replace it while a job runs.

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace stand_in {

inline double now_s() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Line {
  std::string kind;
  std::map<std::string, std::string> values;

  [[nodiscard]] bool has(const std::string& key) const { return values.contains(key); }
  /// A plus sign stands for a space.
  [[nodiscard]] std::string text(const std::string& key) const {
    std::string value = has(key) ? values.at(key) : "";
    for (char& letter : value) letter = letter == '+' ? ' ' : letter;
    return value;
  }
  template <class Number = unsigned>
  [[nodiscard]] Number number(const std::string& key) const {
    return static_cast<Number>(std::strtod(text(key).c_str(), nullptr));
  }
  /// A counter that rises by the value of `key` each second, from where the machine's clock puts it.
  [[nodiscard]] std::uint64_t counter(const std::string& key, double factor = 1) const {
    return static_cast<std::uint64_t>(number<double>(key) * factor * now_s());
  }
  /// As under a device cgroup.
  [[nodiscard]] bool is_denied() const {
    return has("device_file") && ::access(text("device_file").c_str(), R_OK | W_OK) != 0;
  }
  /// From `pids=PID:BYTES+PID:BYTES`.
  [[nodiscard]] std::map<unsigned, std::uint64_t> processes() const {
    std::map<unsigned, std::uint64_t> bytes_by_pid;
    std::istringstream words(text("pids"));
    unsigned pid = 0;
    char colon = 0;
    while (words >> pid >> colon) words >> bytes_by_pid[pid];
    return bytes_by_pid;
  }
};

/// From the file that `variable` names.
inline std::vector<Line> read_lines(const char* variable) {
  const char* const path = std::getenv(variable);
  std::ifstream file(path != nullptr ? path : "");
  std::vector<Line> lines;
  for (std::string text; std::getline(file, text);) {
    std::istringstream words(text);
    Line& line = lines.emplace_back();
    words >> line.kind;
    for (std::string word; words >> word;)
      line.values[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  return lines;
}

/// A handle says which line it is of.
inline void* handle_of(std::size_t line) {
  static std::map<std::size_t, std::size_t> handles;
  return &(handles[line] = line);
}
inline std::size_t line_of(void* handle) { return *static_cast<std::size_t*>(handle); }

inline void sleep_s(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

/// Does what a line asks of a query for `key`: `log=FILE` notes it, and with `hang=KEY` it never returns.
inline void note_query(const Line& line, const std::string& key) {
  if (line.has("log")) std::ofstream(line.text("log"), std::ios::app) << key << '\n';
  while (line.text("hang") == key) ::pause();
}

}  // namespace stand_in
