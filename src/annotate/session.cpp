#include "annotate/session.hpp"

#include <cstdlib>

#include "annotate/messages.hpp"
#include "annotate/mpi_hooks.hpp"

namespace jobcard {

void warn_of_left_out(const ConfigReader::Outcome& outcome) {
  for (const std::string& word : outcome.left_out)
    warn(quoted(word) + " is left out: jobcard's Caliper library lacks it. Link Caliper itself to use it.");
}

Session& Session::current() {
  static auto* const session = new Session;  // Never destroyed, since reports are written during `exit`.
  return *session;
}

void Session::after_fork() {
  Session& session = current();
  new (&session.lock_) std::recursive_mutex;
  session.has_read_environment_ = true;
  for (const auto& channel : session.channels()) channel->disown();
  session.automatic_.clear();
  session.programs_.clear();
}

std::vector<std::shared_ptr<Channel>> Session::channels() const {
  std::vector<std::shared_ptr<Channel>> all = automatic_;
  for (const auto& known : programs_) {
    if (auto channel = known.lock()) all.push_back(std::move(channel));
  }
  return all;
}

void Session::read_environment() {
  const char* const config = std::getenv("CALI_CONFIG");
  if (has_read_environment_ || config == nullptr || *config == '\0') return;
  has_read_environment_ = true;
  const auto outcome = ConfigReader().read(config, false);
  if (!outcome)
    return warn("CALI_CONFIG: error: " + outcome.error().message() + " The program runs on without it.");
  warn_of_left_out(*outcome);
  for (const Request& request : outcome->requests) {
    if (find_automatic(request)) continue;
    start(*automatic_.emplace_back(std::make_shared<Channel>(request, Channel::Origin::environment)));
  }
}

std::shared_ptr<Channel> Session::find_automatic(const Request& request) const {
  for (const auto& channel : automatic_) {
    if (channel->request() == request) return channel;
  }
  return nullptr;
}

std::shared_ptr<Channel> Session::channel_for(const Request& request) {
  read_environment();
  if (auto same = find_automatic(request)) return same;
  auto channel = std::make_shared<Channel>(request, Channel::Origin::program);
  std::erase_if(programs_, [](const auto& known) { return known.expired(); });
  programs_.push_back(channel);
  return channel;
}

void Session::start(Channel& channel) {
  if (!channel.has_started()) hook_mpi(before_finalize, channel.request().times_mpi());
  channel.start();
}

void Session::renew_hooks() {
  if (!channels().empty()) hook_mpi(before_finalize, false);
}

void Session::forget_early_mpi() {
  for (const auto& channel : automatic_) channel->forget_early_mpi();
}

void Session::before_finalize() {
  with([](Session& session) {
    const std::optional<Place> place = place_in_mpi();
    if (!place) return;
    for (const auto& channel : session.channels()) channel->before_finalize(*place);
  });
}

void Session::before_exit() {
  for (const auto& channel : automatic_) channel->before_exit();
}

}  // namespace jobcard
