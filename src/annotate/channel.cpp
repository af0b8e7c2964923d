#include "annotate/channel.hpp"

#include <utility>

#include "annotate/messages.hpp"
#include "annotate/mpi_hooks.hpp"
#include "annotate/report_output.hpp"
#include "annotate/text_locale.hpp"
#include "annotate/this_thread.hpp"

namespace jobcard {
namespace {

std::unique_ptr<Report> make_report(const Request& request) {
  if (request.info->recipe == mpi_report) return make_mpi_report(request);
  return request.info->recipe == loop_report ? make_loop_report(request) : make_runtime_report(request);
}

/// Regions that this thread began while nothing recorded belong in what is read next.
void catch_up() {
  if (known_thread != nullptr) known_thread->regions.catch_up();
}

}  // namespace

Channel::Channel(Request request, Origin origin)
    : request_(std::move(request)), origin_(origin), report_(make_report(request_)) {}

Channel::~Channel() { set_running(false); }

void Channel::set_running(bool running) {
  if (running == is_running_ || is_disowned_) return;
  is_running_ = running;
  if (request_.times_mpi()) count_mpi_recorders(running ? 1 : -1);
  if (running) {
    store::add_recorder();
    catch_up();
    report_->start();
  } else {
    report_->stop();
    store::remove_recorder();
  }
}

void Channel::start() {
  if (is_disowned_) return;
  if (!store::open())
    return warn("There will be no " + std::string(request_.info->name) +
                ": no memory is left for its regions.");
  has_started_ = true;
  set_running(true);
}

void Channel::stop() {
  if (!is_automatic()) set_running(false);
}

void Channel::forget_early_mpi() {
  if (!is_running_ || !request_.is_on(option::profile_mpi)) return;
  report_ = make_report(request_);
  report_->start();
}

Channel::Outcome Channel::collect(const std::optional<Place>& live) {
  Report::Measured measured = report_->measure();
  Outcome outcome{std::move(measured.tally)};
  outcome.tally.coverage.is_news = std::exchange(collected_events_, measured.events) != measured.events;
  if (live) place_ = *live;
  if (live && wants_gather()) {
    outcome.is_across_ranks = true;
    outcome.is_ours_to_write = gather(outcome.tally, place_, request_.info->recipe);
  } else {
    outcome.is_across_ranks = request_.is_on(option::across_ranks);
  }
  return outcome;
}

void Channel::write(const Outcome& outcome) const {
  const Tally::Coverage& coverage = outcome.tally.coverage;
  if (!outcome.is_ours_to_write || !coverage.is_news) return;
  const std::string name(request_.info->name);
  if (outcome.is_across_ranks && coverage.ranks < place_.size)
    warn("This " + name + " from rank " + std::to_string(place_.rank) + " covers " +
         std::to_string(coverage.ranks) + " of " + std::to_string(place_.size) +
         " ranks: " + explain_missing_ranks());
  if (coverage.is_cut)
    warn("This " + name + " is incomplete: the ranks have more than " + std::to_string(most_tally_rows) +
         " different paths. Keep ranks and counters out of region names.");
  const TextLocale locale;
  write_report(request_, report_->text(outcome.tally, outcome.is_across_ranks), place_);
}

void Channel::flush() {
  if (!has_started_ || is_disowned_) return;
  if (!is_final_) return write(collect(place_in_mpi()));
  if (const auto kept = std::exchange(kept_, std::nullopt)) write(*kept);
}

void Channel::before_finalize(Place place) {
  if (!has_started_ || is_disowned_ || is_final_) return;
  place_ = place;
  const bool was_written = collected_events_.has_value();
  if (!wants_gather()) {
    if (is_automatic()) before_exit();
    return;
  }
  is_final_ = true;
  if (was_written && (is_automatic() || !is_running_)) return;
  kept_ = collect(place);
  if (is_automatic()) flush();
}

void Channel::before_exit() {
  // A rank that leaves without MPI_Finalize would wait in vain for the others.
  if (!has_started_ || is_disowned_ || !is_automatic() || collected_events_) return;
  place_ = place_in_mpi().value_or(place_);
  Outcome own = collect(std::nullopt);
  own.is_across_ranks = own.is_across_ranks && place_.size == 1;
  if (!own.tally.rows().empty()) write(own);
}

}  // namespace jobcard
