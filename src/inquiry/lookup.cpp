#include "inquiry/lookup.hpp"

#include <filesystem>

#include "analysis/ending.hpp"
#include "analysis/family.hpp"
#include "inquiry/job_files.hpp"
#include "recording/store.hpp"
#include "scheduler/job_environment.hpp"
#include "scheduler/sacct.hpp"
#include "scheduler/values.hpp"

namespace jobcard {
namespace {

/// With a recording in hand, accounting is only a supplement, and is not waited for as long.
constexpr std::int64_t supplement_patience_us = 5 * second_us;

Result<JobFiles> read_folder(const std::string& folder, Depth depth) {
  const auto paths = list_recordings(folder);
  return paths ? read_fresh_files(*paths, depth) : paths.error();
}

std::optional<Selection> selection_of(const Question& question, const std::string& step) {
  if (!question.mark.empty()) return Selection{PartKind::mark, question.mark};
  return step.empty() ? std::nullopt : std::optional(Selection{PartKind::step, step});
}

Result<JobSummary> choose_attempt(std::vector<Evidence> attempts, const Question& question,
                                  const std::string& step) {
  const std::int64_t number = question.attempt.value_or(std::ssize(attempts));
  if (number < 1 || number > std::ssize(attempts)) {
    return Error{"the job has no attempt " + std::to_string(number),
                 "it has " + std::to_string(attempts.size())};
  }
  Evidence& chosen = attempts[static_cast<std::size_t>(number - 1)];
  // Steps are told apart best by Slurm, but a whole job's live recording needs nothing from it.
  const bool recorded_live =
      chosen.running && !chosen.recordings.empty() && chosen.recordings.front().snapshot.run.joined_us;
  if (chosen.accounted && is_unfinished(chosen.accounted->job.state) && !chosen.accounted->steps.empty() &&
      !recorded_live) {
    add_live_usage(*chosen.accounted,
                   question.slurm_patience_us);  // Without it, the card says why it has no figures.
  }
  std::vector<JobSummary::Member> members;
  for (std::size_t index = 0; attempts.size() > 1 && index < attempts.size(); ++index) {
    members.push_back(as_member(*summarise(attempts[index])));
    members.back().id = std::to_string(index + 1);
    members.back().name.clear();
  }
  chosen.selection = selection_of(question, step);
  auto summary = summarise(std::move(chosen));
  if (summary) summary->attempts = std::move(members);
  return summary;
}

/// What accounting lists under one id: the attempts of one job, or else a family.
class Listing {
 public:
  Listing(const std::string& store, std::string wanted_id)
      : store_(store), wanted_id_(std::move(wanted_id)) {}

  void add(AccountedJob job) {
    const bool names_member = wanted_id_.find_first_of("_+") != std::string::npos;
    const bool is_range = job.job.id.find('[') != std::string::npos;
    if (names_member && job.job.id != wanted_id_ && !is_range) return;
    if (!family && (is_range || is_member(job.job.id))) family.emplace();
    if (family) {
      family->add(recorded().summarise(job));
    } else {
      attempts.push_back(std::move(job));
    }
  }

  /// The recorded tasks or components that accounting lacks, or has not caught up with.
  void add_recorded_members(Depth depth) {
    for (const std::string& id : recorded().ids()) {
      if (!is_member(id) || (family && family->has(id))) continue;
      auto files = read_folder(store_ + "/" + id, depth);
      for (Evidence& attempt : files ? sort_into_attempts(std::move(*files), {}) : std::vector<Evidence>()) {
        if (!family) family.emplace();
        family->add(*summarise(std::move(attempt)));
      }
    }
  }

  std::vector<AccountedJob> attempts;
  std::optional<FamilySum> family;

 private:
  [[nodiscard]] bool is_member(const std::string& id) const {
    return id.starts_with(wanted_id_ + "_") || id.starts_with(wanted_id_ + "+");
  }
  const RecordedJobs& recorded() { return recorded_ ? *recorded_ : recorded_.emplace(store_); }

  const std::string& store_;
  std::string wanted_id_;
  std::optional<RecordedJobs> recorded_;
};

Error unknown_job(const std::string& id, const Failure& of_accounting, const std::string& store) {
  if (!of_accounting) {
    return {"job " + id + " is unknown to Slurm's accounting, and was not recorded", "",
            id.find('_') == std::string::npos
                ? "Check the id; a new job takes some seconds to appear."
                : "A task that is still waiting shows only in its array: jobcard report " +
                      id.substr(0, id.find('_'))};
  }
  return {"job " + id + " has no recording in " + store + ", and " + of_accounting->what,
          of_accounting->cause, of_accounting->remedy};
}

/// `files` may be empty; then they are looked for under the id that accounting gives.
Result<JobSummary> look_up_job(const Question& question, const std::string& id, const std::string& step,
                               JobFiles files) {
  const auto here = read_job_environment();
  const auto is_whole = [&](const Recording& file) {
    return file.snapshot.run.joined_us && (files.running || file.snapshot.run.end_us);
  };
  const bool from_inside = here && here->id() == id.substr(0, id.find('+')) && step.empty() &&
                           std::any_of(files.recordings.begin(), files.recordings.end(), is_whole);
  Listing listing(question.store, id);
  Failure failure;
  // A job that reports on itself asks Slurm nothing, so the end of a large array costs it nothing.
  if (!from_inside) {
    const std::int64_t patience_us = files.recordings.empty()
                                         ? question.slurm_patience_us
                                         : std::min(question.slurm_patience_us, supplement_patience_us);
    failure = ask_accounting(
        {"--allusers", "--jobs=" + id}, patience_us, [&](AccountedJob job) { listing.add(std::move(job)); },
        [](const Error&) {});
  }
  if (files.recordings.empty()) listing.add_recorded_members(question.depth);
  if (listing.family && selection_of(question, step)) {
    return Error{"job " + id + " is several jobs", "steps and marks belong to one of them",
                 "Name it, as in " + id + "_1 or " + id + "+0."};
  }
  if (listing.family) return std::move(*listing.family).finish(id);

  if (files.recordings.empty() && !listing.attempts.empty() && listing.attempts.front().job.id != id) {
    auto found = read_folder(question.store + "/" + listing.attempts.front().job.id, question.depth);
    if (found) files = std::move(*found);
  }
  std::vector<Evidence> attempts = sort_into_attempts(std::move(files), std::move(listing.attempts));
  if (attempts.empty()) return unknown_job(id, failure, question.store);
  attempts.back().job_goes_on = from_inside;
  auto summary = choose_attempt(std::move(attempts), question, step);
  if (summary && failure && summary->job.state == "UNKNOWN")
    summary->notes.push_back("Slurm did not say how it ended: " + failure->what + ".");
  return summary;
}

Result<JobSummary> look_up_folder(const Question& question, const std::string& wanted) {
  const auto folder = latest_folder(wanted);
  const auto paths = folder ? list_recordings(*folder) : folder.error();
  if (!paths) return paths.error();
  const auto latest = read_recording(paths->front(), Depth::card);
  const std::string job_id = latest ? latest->snapshot.run.job_id : "";
  auto files = read_fresh_files(job_id.empty() ? std::vector{paths->front()} : *paths, question.depth);
  if (!files) return files.error();
  if (job_id.empty())
    return summarise({std::move(files->recordings), {}, selection_of(question, ""), files->running});
  std::erase_if(files->recordings, [&](const Recording& file) { return file.snapshot.run.job_id != job_id; });
  return look_up_job(question, job_id, "", std::move(*files));
}

}  // namespace

Result<JobSummary> look_up(const Question& question) {
  namespace fs = std::filesystem;
  std::string target = question.target;
  if (const auto here = target.empty() ? read_job_environment() : std::nullopt) target = here->id();
  if (target.empty()) return look_up_folder(question, question.store);

  std::error_code error;
  const fs::file_status status = fs::status(target, error);
  const bool names_job =
      is_job_id(target) && target.find('[') == std::string::npos && !target.ends_with(".jobcard");
  // Results are often kept in a folder named after the job, so a path must hold a recording to win.
  if (fs::is_directory(status) && (!names_job || latest_folder(target)))
    return look_up_folder(question, target);
  if (names_job) {
    const std::string id = target.substr(0, target.find('.'));
    auto files = read_folder(question.store + "/" + id, question.depth);
    if (!files) return files.error();
    return look_up_job(question, id, target.substr(std::min(id.size() + 1, target.size())),
                       std::move(*files));
  }
  if (status.type() != fs::file_type::not_found) {
    auto files = read_fresh_files({target}, question.depth);
    if (!files) return files.error();
    return summarise({std::move(files->recordings), {}, selection_of(question, ""), files->running});
  }
  if (fs::is_directory(fs::path(question.store) / target, error))
    return look_up_folder(question, fs::path(question.store) / target);
  return Error{"there is no recording '" + target + "'",
               "it is not a job's id, a path, or a run in " + question.store,
               "'jobcard report' alone shows the latest run."};
}

RecordedJobs::RecordedJobs(std::string store) : store_(std::move(store)) {
  if (const auto names = store_.empty() ? Error{} : list_store(store_))
    ids_.insert(names->begin(), names->end());
}

JobSummary RecordedJobs::summarise(const AccountedJob& job) const {
  Evidence evidence{{}, job};
  if (auto files =
          ids_.contains(job.job.id) ? read_folder(store_ + "/" + job.job.id, Depth::card) : Error{}) {
    // Alone, this row cannot be compared with the job's other attempts, so files must fall in its time.
    std::erase_if(files->recordings, [&](const Recording& file) {
      const std::int64_t start_s = file.snapshot.run.start_unix_us.value_or(0) / second_us;
      return start_s + 2 < job.job.start_unix_s.value_or(INT64_MAX) ||
             start_s > job.job.end_unix_s.value_or(start_s);
    });
    evidence = std::move(sort_into_attempts(std::move(*files), {job}).front());
    evidence.running = evidence.running && is_unfinished(job.job.state);
  }
  return std::move(*jobcard::summarise(std::move(evidence)));
}

}  // namespace jobcard
