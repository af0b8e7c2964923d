#include "recording/reader.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <utility>

#include "model/scan.hpp"
#include "os/descriptor.hpp"
#include "recording/contents.hpp"
#include "recording/frame.hpp"
#include "recording/store.hpp"

namespace jobcard {
namespace {

constexpr std::size_t first_window_bytes = std::size_t{64} << 10;
constexpr std::size_t largest_file_bytes = 1'000'000'000;
constexpr std::size_t most_retired_rows = 4'000'000;

Error not_a_recording(const std::string& name, std::string cause) {
  return {name + " is not a jobcard recording", std::move(cause),
          "Name the folder that 'jobcard run --output' wrote, or a run's id."};
}

/// `head` is the start of the file. A damaged first line is forgiven if frames follow it.
Failure check_format(std::string_view head, const std::string& name) {
  const std::string expected = first_line();
  if (head.starts_with(expected) || expected.starts_with(head)) return std::nullopt;
  if (head.starts_with(format_name)) {
    std::string_view rest = head.substr(format_name.size());
    const Reading version = parse_integer(take_until(rest, '\n'));
    if (version > Reading(format_version)) {
      return Error{name + " is in a newer format",
                   "it has version " + std::to_string(*version) + ", and this jobcard reads up to " +
                       std::to_string(format_version),
                   "Use the jobcard that recorded it, or a later one."};
    }
    return std::nullopt;
  }
  if (!scan_frames(head).frames.empty()) return std::nullopt;
  return not_a_recording(name, "it does not start as one");
}

class Assembler {
 public:
  /// `bytes` run to the end of the file, and from its start if `whole`.
  Assembler(std::string_view bytes, bool whole) : scan_(scan_frames(bytes)) {
    const bool starts_well =
        bytes.starts_with(first_line()) && scan_.bytes_before_first == first_line().size();
    recording_.damaged = scan_.bytes_between > 0 || (whole && !scan_.frames.empty() && !starts_well);
    take_latest_summary_and_totals();
    if (whole) take_retired_rows();
    if (recording_.snapshot.run.end_us && scan_.bytes_after_last > 0) recording_.damaged = true;
  }

  [[nodiscard]] bool found_summary() const { return summary_at_.has_value(); }
  Recording& recording() { return recording_; }

 private:
  std::optional<Snapshot> decode(const Frame& frame) {
    const auto payload = frame.payload();
    auto snapshot = payload ? decode_snapshot(*payload) : std::nullopt;
    if (!snapshot) recording_.damaged = true;
    return snapshot;
  }

  void take_latest_summary_and_totals() {
    std::optional<Snapshot> totals;
    for (std::size_t at = scan_.frames.size(); at-- > 0 && !summary_at_;) {
      const Frame& frame = scan_.frames[at];
      if (frame.kind == FrameKind::totals && !totals) totals = decode(frame);
      if (frame.kind != FrameKind::summary) continue;
      if (auto summary = decode(frame)) {
        recording_.snapshot = std::move(*summary);
        summary_at_ = at;
      }
    }
    if (totals) recording_.snapshot.job = totals->job;
  }

  /// Rows retired after the summary are still in it, so only earlier ones are added.
  void take_retired_rows() {
    Snapshot& snapshot = recording_.snapshot;
    for (std::size_t at = 0; at < summary_at_.value_or(0); ++at) {
      if (scan_.frames[at].kind != FrameKind::retired) continue;
      if (snapshot.threads.size() + snapshot.processes.size() > most_retired_rows) {
        recording_.damaged = true;
        return;
      }
      if (auto retired = decode(scan_.frames[at])) {
        std::move(retired->parts.begin(), retired->parts.end(), std::back_inserter(snapshot.parts));
        std::move(retired->processes.begin(), retired->processes.end(),
                  std::back_inserter(snapshot.processes));
        std::move(retired->threads.begin(), retired->threads.end(), std::back_inserter(snapshot.threads));
      }
    }
  }

  FrameScan scan_;
  Recording recording_;
  std::optional<std::size_t> summary_at_;
};

Result<std::string> read_range(const Descriptor& file, std::size_t offset, std::size_t size,
                               const std::string& path) {
  std::string bytes(size, '\0');
  std::size_t filled = 0;
  while (filled < size) {
    const ssize_t got =
        ::pread(file.get(), &bytes[filled], size - filled, static_cast<off_t>(offset + filled));
    if (got < 0) return Error{"cannot read " + path, describe_errno(errno)};
    if (got == 0) break;
    filled += static_cast<std::size_t>(got);
  }
  bytes.resize(filled);
  return bytes;
}

struct OpenFile {
  Descriptor descriptor;
  struct stat status;
};

Result<OpenFile> open_file(const std::string& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) {
    const int reason = errno;
    return Error{"cannot open " + path, describe_errno(reason),
                 reason == EACCES ? "A recording is private to the user who made it." : ""};
  }
  if (!S_ISREG(status.st_mode)) return not_a_recording(path, "it is not a plain file");
  if (std::cmp_greater(status.st_size, largest_file_bytes))
    return not_a_recording(path, "it is larger than 1 GB");
  return OpenFile{std::move(file), status};
}

}  // namespace

Result<Recording> parse_recording(std::string_view bytes, const std::string& name) {
  if (auto failure = check_format(bytes.substr(0, first_window_bytes), name)) return *failure;
  return std::move(Assembler(bytes, true).recording());
}

Result<Recording> read_recording(const std::string& path, Depth depth) {
  const auto opened = open_file(path);
  if (!opened) return opened.error();
  const auto& [file, status] = *opened;
  const auto size = static_cast<std::size_t>(status.st_size);
  const auto head = read_range(file, 0, std::min(size, first_window_bytes), path);
  if (!head) return head.error();
  if (auto failure = check_format(*head, path)) return *failure;

  for (std::size_t window = head->size();;) {
    const bool whole = window == size;
    const auto tail = read_range(file, size - window, window, path);
    if (!tail) return tail.error();
    Assembler assembler(*tail, whole);
    Recording& recording = assembler.recording();
    const bool lacks_rows = depth == Depth::all_threads && recording.snapshot.run.rows_retired > Reading(0);
    if (whole || (assembler.found_summary() && !lacks_rows)) {
      recording.path = path;
      recording.owner = status.st_uid;
      if (recording.snapshot.run.id.empty()) recording.snapshot.run.id = run_id_of(path);
      recording.modified_unix_us = status.st_mtim.tv_sec * second_us;
      return std::move(recording);
    }
    window = lacks_rows ? size : std::min(size, 4 * window);
  }
}

std::optional<RunRecord> read_identity(const std::string& path) {
  constexpr std::size_t head_bytes = 2048;
  const auto file = open_file(path);
  const auto head = file ? read_range(file->descriptor, 0, head_bytes, path) : file.error();
  const std::vector<Frame> frames = head ? scan_frames(*head).frames : std::vector<Frame>();
  const auto payload =
      !frames.empty() && frames[0].kind == FrameKind::summary ? frames[0].payload() : std::nullopt;
  const auto snapshot = payload ? decode_snapshot(*payload) : std::nullopt;
  return snapshot ? std::optional(snapshot->run) : std::nullopt;
}

Failure read_series(const std::string& path, const std::function<void(const Series&)>& take_block,
                    std::span<const Scope> scopes) {
  constexpr std::size_t chunk_bytes = std::size_t{256} << 10;
  const auto file = open_file(path);
  if (!file) return file.error();
  std::string unread;
  for (std::size_t offset = 0;;) {
    const auto chunk = read_range(file->descriptor, offset, std::max(chunk_bytes, unread.size() / 2), path);
    if (!chunk) return chunk.error();
    if (chunk->empty()) return std::nullopt;
    offset += chunk->size();
    unread += *chunk;
    const FrameScan scan = scan_frames(unread);
    for (const Frame& frame : scan.frames) {
      const auto payload = frame.kind == FrameKind::series ? frame.payload() : std::nullopt;
      if (const auto series = payload ? decode_series(*payload, scopes) : std::nullopt) take_block(*series);
    }
    unread.erase(0, unread.size() - std::min(scan.bytes_after_last, largest_payload_bytes + chunk_bytes));
  }
}

}  // namespace jobcard
