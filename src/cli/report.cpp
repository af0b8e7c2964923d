#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "collector/live_collector.hpp"
#include "recording/store.hpp"
#include "views/card.hpp"
#include "views/data.hpp"

namespace jobcard {

int report_command(const ReportOptions& options) {
  const auto path = find_recording(options.recording, load_settings_aloud().dir);
  if (!path) return fail(path.error());
  const Depth depth = options.threads || options.format == "json" ? Depth::all_threads : Depth::card;
  auto recording = read_recording(*path, depth);
  const bool running = recording && refresh_if_running(*recording);
  // Even if it is not running now, it may have ended since we read it.
  if (recording && !recording->snapshot.run.end_us) recording = read_recording(*path, depth);
  if (!recording) return fail(recording.error());
  if (recording->snapshot.run.id.empty()) recording->snapshot.run.id = run_id_of(*path);

  const JobSummary summary = summarise(std::move(*recording), running);
  if (options.format == "json") return print(summary_json(summary));
  if (options.format == "csv") return print(options.threads ? threads_csv(summary) : summary_csv(summary));
  const TextStyle style = style_for(STDOUT_FILENO);
  return print(card_text(summary, style) + (options.threads ? threads_text(summary, style) : ""));
}

}  // namespace jobcard
