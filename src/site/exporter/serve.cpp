// `jobcard serve`, which bin/jobcard hands to this program.

#include <mutex>
#include <thread>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "site/exporter/http.hpp"
#include "site/exporter/node_watch.hpp"

namespace jobcard {
namespace {

class LatestView {
 public:
  void replace(NodeView view) {
    auto fresh = std::make_shared<const NodeView>(std::move(view));
    const std::scoped_lock lock(mutex_);
    view_.swap(fresh);
  }
  std::shared_ptr<const NodeView> get() {
    const std::scoped_lock lock(mutex_);
    return view_;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<const NodeView> view_;
};

/// Returns after the first look, so that a restart never shows a busy node as empty.
void start_watching(const Settings& settings, const std::shared_ptr<LatestView>& latest) {
  std::promise<void> looked;
  const std::future<void> first_look = looked.get_future();
  std::thread([settings, latest, looked = std::move(looked)]() mutable {
    NodeWatch watch(settings);
    latest->replace(watch.look());
    looked.set_value();
    for (;;) {
      std::this_thread::sleep_for(std::chrono::microseconds(NodeWatch::period_us));
      latest->replace(watch.look());
    }
  }).detach();
  first_look.wait();
}

}  // namespace

int serve_command(const ServeOptions& options, char* const* /*words*/) {
  const std::string address = options.listen.value_or("127.0.0.1:9307");
  const std::size_t colon = address.rfind(':');
  const std::string written_host = address.substr(0, colon);
  const bool is_bracketed = written_host.starts_with('[') && written_host.ends_with(']');
  const std::string host = is_bracketed ? written_host.substr(1, written_host.size() - 2) : written_host;
  const auto port = parse_number<std::uint16_t>(std::string_view(address).substr(colon + 1));
  if (colon == std::string::npos || !port || host.empty() || printable(host) != host ||
      (!is_bracketed && host.contains(':'))) {
    return fail({"cannot listen on '" + printable(address) + "'", "it is not ADDRESS:PORT",
                 "Write it like 127.0.0.1:9307, 0.0.0.0:9307 or [::1]:9307."},
                usage_status);
  }
  const Settings settings = load_settings_aloud();
  const auto latest = std::make_shared<LatestView>();
  const auto ready = [&](int taken) {
    start_watching(settings, latest);
    warn("serving http://" + written_host + ":" + std::to_string(taken) + "/metrics");
  };
  return fail(serve_metrics(host, *port, ready, [&] { return write_metrics(*latest->get()); }));
}

}  // namespace jobcard
