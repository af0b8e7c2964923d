#include "annotate/report_output.hpp"

#include <caliper/caliper-config.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "annotate/attributes.hpp"
#include "annotate/messages.hpp"
#include "model/printable.hpp"

namespace jobcard {
namespace {

Settings metadata_of(const Request& request, Place place) {
  Settings metadata = request.metadata;
  for (const auto& [name, value] : read_globals()) metadata.emplace(name, value);
  metadata.emplace("cali.caliper.version", CALIPER_VERSION);
  metadata.emplace("cali.channel", request.info->name);
  metadata.emplace("mpi.rank", std::to_string(place.rank));
  metadata.emplace("mpi.world.size", std::to_string(place.size));
  return metadata;
}

std::string list_of(const Settings& metadata) {
  std::size_t width = 0;
  for (const auto& [name, value] : metadata) width = std::max(width, columns_of(name));
  std::string text;
  for (const auto& [name, value] : metadata)
    text.append(printable(name))
        .append(width - columns_of(name), ' ')
        .append(" : ")
        .append(printable(value)) += '\n';
  return text;
}

/// Replaces `%name%` with that value.
std::string fill_in(std::string path, const Settings& metadata) {
  for (const auto& [name, value] : metadata) {
    const std::string field = '%' + name + '%';
    for (std::size_t at = path.find(field); at != std::string::npos; at = path.find(field, at + value.size()))
      path.replace(at, field.size(), value);
  }
  return path;
}

void write_to_stream(std::FILE* stream, std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stream));
  static_cast<void>(std::fflush(stream));
}

/// Writing past the limit on file sizes would kill the program.
bool has_room(int file, std::size_t bytes) {
  rlimit limit{};
  struct stat status{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) != 0 || ::fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
         static_cast<rlim_t>(status.st_size) + bytes <= limit.rlim_cur;
}

/// 0, or an errno.
int write_to_file(const std::string& path, std::string_view text, bool append) {
  for (std::size_t slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1))
    ::mkdir(path.substr(0, slash).c_str(), 0777);
  // Without O_NONBLOCK, a pipe that nobody reads would hold the program for good.
  const int file =
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | (append ? O_APPEND : O_TRUNC), 0666);
  if (file < 0) return errno;
  int failure = has_room(file, text.size()) ? 0 : EFBIG;
  while (failure == 0 && !text.empty()) {
    const ssize_t written = ::write(file, text.data(), text.size());
    if (written >= 0)
      text.remove_prefix(static_cast<std::size_t>(written));
    else if (errno != EINTR)
      failure = errno;
  }
  return ::close(file) != 0 && failure == 0 ? errno : failure;
}

}  // namespace

void write_report(const Request& request, const std::string& text, Place place) {
  const Settings metadata = metadata_of(request, place);
  const std::string whole = request.is_on(option::print_metadata) ? list_of(metadata) + text : text;
  const std::string output = fill_in(std::string(request.text(option::output)), metadata);
  if (output == "stdout") return write_to_stream(stdout, whole);
  if (output != "stderr") {
    const int failure = write_to_file(output, whole, request.is_on(option::append));
    if (failure == 0) return;
    warn("The " + std::string(request.info->name) + " follows here: cannot write " + quoted(output) + ": " +
         describe_errno(failure) + ". Choose another with output=.");
  }
  write_to_stream(stderr, whole);
}

}  // namespace jobcard
