#pragma once
// The file's first line and its self-contained frames. docs/recording-format.md has the layout.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobcard {

inline constexpr std::uint32_t format_version = 1;
inline constexpr std::string_view format_name = "jobcard recording ";
inline std::string first_line() { return std::string(format_name) + std::to_string(format_version) + "\n"; }

/// Stored, so the numbers never change.
enum class FrameKind : std::uint8_t { summary = 1, totals = 2, series = 3, retired = 4 };

inline constexpr std::size_t largest_payload_bytes = std::size_t{64} << 20;

std::string encode_frame(FrameKind kind, std::string_view payload);

/// A frame whose checksum holds. It points into the bytes that were scanned.
struct Frame {
  FrameKind kind;
  std::string_view compressed;

  [[nodiscard]] std::optional<std::string> payload() const;
};

struct FrameScan {
  std::vector<Frame> frames;
  std::size_t bytes_before_first = 0;  ///< Damage, unless the scan began in the middle of a file.
  std::size_t bytes_between = 0;       ///< Damage.
  std::size_t bytes_after_last = 0;    ///< Damage, a cut, or a write in progress.
};

/// Finds every whole frame, in time linear in `bytes`.
FrameScan scan_frames(std::string_view bytes);

}  // namespace jobcard
