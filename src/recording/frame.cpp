#include "recording/frame.hpp"

#include <xxhash.h>
#include <zstd.h>

#include <new>

namespace jobcard {
namespace {

constexpr std::string_view marker = "\xF5JC\x9D";
constexpr std::size_t checksum_at = 4;
constexpr std::size_t kind_at = 8;
constexpr std::size_t length_at = 9;
constexpr std::size_t header_bytes = 13;

void store_u32(std::string& bytes, std::size_t at, std::size_t value) {
  for (std::size_t byte = 0; byte < 4; ++byte) bytes[at + byte] = static_cast<char>(value >> (8 * byte));
}

std::uint32_t load_u32(std::string_view bytes, std::size_t at) {
  std::uint32_t value = 0;
  for (std::size_t byte = 0; byte < 4; ++byte) {
    value |= std::uint32_t{static_cast<std::uint8_t>(bytes[at + byte])} << (8 * byte);
  }
  return value;
}

/// Seeded with the version, so that frames of another format never pass, even without the first line.
std::uint32_t checksum(std::string_view frame) {
  return XXH32(frame.data() + kind_at, frame.size() - kind_at, format_version);
}

}  // namespace

std::string encode_frame(FrameKind kind, std::string_view payload) {
  constexpr int compression_level = 1;
  std::string frame(marker);
  frame.resize(header_bytes + ZSTD_compressBound(payload.size()));
  const std::size_t length = ZSTD_compress(&frame[header_bytes], frame.size() - header_bytes, payload.data(),
                                           payload.size(), compression_level);
  if (ZSTD_isError(length) != 0) throw std::bad_alloc();  // The only failure, given enough room.
  frame.resize(header_bytes + length);
  frame[kind_at] = static_cast<char>(kind);
  store_u32(frame, length_at, length);
  store_u32(frame, checksum_at, checksum(frame));
  return frame;
}

std::optional<std::string> Frame::payload() const {
  const auto size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (size > largest_payload_bytes) return std::nullopt;  // zstd's error codes are larger too.
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, compressed.data(), compressed.size()) != size) return std::nullopt;
  return bytes;
}

FrameScan scan_frames(std::string_view bytes) {
  FrameScan scan;
  std::size_t end_of_last = 0;
  // False markers could each claim most of the file, so work spent on them is capped.
  std::size_t wasted_bytes = 0;
  std::size_t at = bytes.find(marker);
  while (at != std::string_view::npos && bytes.size() - at >= header_bytes &&
         wasted_bytes <= 16 * bytes.size()) {
    const std::size_t size = header_bytes + load_u32(bytes, at + length_at);
    const std::string_view frame = bytes.substr(at, size);
    if (frame.size() != size || checksum(frame) != load_u32(frame, checksum_at)) {
      wasted_bytes += frame.size() == size ? size : 0;
      at = bytes.find(marker, at + 1);
      continue;
    }
    (scan.frames.empty() ? scan.bytes_before_first : scan.bytes_between) += at - end_of_last;
    scan.frames.push_back({static_cast<FrameKind>(frame[kind_at]), frame.substr(header_bytes)});
    end_of_last = at + size;
    at = bytes.find(marker, end_of_last);
  }
  scan.bytes_after_last = bytes.size() - end_of_last;
  return scan;
}

}  // namespace jobcard
