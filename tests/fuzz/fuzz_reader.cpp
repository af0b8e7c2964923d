// Feeds the reader and every view. Mutations rarely keep a checksum, so the mutator also works on the
// payload of a frame and seals it again.

#include <cstddef>
#include <cstdint>

#include "recording/contents.hpp"
#include "recording/frame.hpp"
#include "views/card.hpp"
#include "views/data.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jobcard;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  for (const Frame& frame : scan_frames(bytes).frames) {
    if (frame.kind == FrameKind::series) decode_series(frame.payload().value_or(""));
  }
  auto recording = parse_recording(bytes, "input");
  if (!recording) return 0;
  const JobSummary summary = *summarise({{*recording, *recording}});
  card_text(summary, diagnose(summary, {}), TextStyle::rich);
  details_text(summary, diagnose(summary, {}), {true, true, true, true, true}, TextStyle::plain);
  summary_json(summary, diagnose(summary, {}));
  summary_csv_row(summary, diagnose(summary, {}));
  threads_csv(summary);
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity,
                                               unsigned int choice) {
  using namespace jobcard;
  const std::vector<Frame> frames = scan_frames({reinterpret_cast<const char*>(data), size}).frames;
  if (frames.empty() || choice % 8 == 0) return LLVMFuzzerMutate(data, size, capacity);

  std::string file = first_line();
  for (const Frame& frame : frames) {
    std::string payload = frame.payload().value_or("");
    if (&frame == &frames[choice / 8 % frames.size()] || &frame == &frames.back()) {
      const std::size_t used = payload.size();
      payload.resize(used + 16);
      payload.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(payload.data()), used, payload.size()));
    }
    file += encode_frame(frame.kind, payload);
  }
  return file.copy(reinterpret_cast<char*>(data), capacity);
}
