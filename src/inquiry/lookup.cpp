#include "inquiry/lookup.hpp"

#include <algorithm>
#include <filesystem>

#include "analysis/ending.hpp"
#include "analysis/family.hpp"
#include "inquiry/job_files.hpp"
#include "recording/store.hpp"
#include "scheduler/job_environment.hpp"
#include "scheduler/sacct.hpp"
#include "scheduler/squeue.hpp"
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
  // Accounting keeps the reason that it was first told of, which may be none or long past.
  if (chosen.accounted && chosen.accounted->job.state == "PENDING") {
    AccountingRow& job = chosen.accounted->job;
    const auto queued = ask_queue({"--jobs=" + job.id}, question.slurm_patience_us);
    job.reason =
        queued && !queued->empty() && queued->front().state == "PENDING" ? queued->front().reason : "";
  }
  std::vector<JobSummary::Member> members;
  for (std::size_t index = 0; attempts.size() > 1 && index < attempts.size(); ++index) {
    members.push_back(as_member(*summarise(attempts[index])));
    members.back().id = std::to_string(index + 1);
    members.back().name.clear();
  }
  chosen.selection = selection_of(question, step);
  auto summary = summarise(std::move(chosen));
  if (!summary) return summary;
  summary->attempts = std::move(members);
  if (number > 1) summary->demands.front().restarted = true;
  return summary;
}

/// What accounting lists under one id: the attempts of one job, or else a family.
class Listing {
 public:
  Listing(const std::string& store, std::string wanted_id)
      : store_(store), wanted_id_(std::move(wanted_id)) {}

  /// Whether sacct would list the row for this id alone.
  [[nodiscard]] bool covers(const AccountingRow& row) const {
    return row.id == wanted_id_ || row.raw_id == wanted_id_ || is_member(row.id) ||
           row.id.starts_with(wanted_id_.substr(0, wanted_id_.find('_')) + "_[");
  }

  void add(AccountedJob job) {
    const bool names_member = wanted_id_.find_first_of("_+") != std::string::npos;
    const bool is_range = job.job.id.contains('[');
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
            !id.contains('_') ? "Check the id; a new job takes some seconds to appear."
                              : "A task that is still waiting shows only in its array: jobcard report " +
                                    id.substr(0, id.find('_'))};
  }
  return {"job " + id + " has no recording in " + store + ", and " + of_accounting->what,
          of_accounting->cause, of_accounting->remedy};
}

/// What a question names.
struct Target {
  JobFiles files;    ///< May be empty for a job; then they are looked for under the id that accounting gives.
  std::string id{};  ///< Slurm's. Empty if the files are all there is to know.
  std::string step{};
};

/// A job that reports on itself asks Slurm nothing, so the end of a large array costs it nothing.
bool is_asked_from_inside(const Target& target) {
  const auto here = read_job_environment();
  const JobFiles& files = target.files;
  const auto is_whole = [&](const Recording& file) {
    return file.snapshot.run.joined_us && (files.running || file.snapshot.run.end_us);
  };
  return here && here->id() == target.id.substr(0, target.id.find('+')) && target.step.empty() &&
         std::ranges::any_of(files.recordings, is_whole);
}

/// Uses up `target` and `listing`. `failure` is that of accounting.
Result<JobSummary> answer(const Question& question, Target& target, Listing& listing,
                          const Failure& failure) {
  const bool from_inside = is_asked_from_inside(target);
  auto& [files, id, step] = target;
  if (id.empty())
    return summarise({std::move(files.recordings), {}, selection_of(question, ""), files.running});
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

Result<Target> locate_folder(const Question& question, const std::string& wanted) {
  const auto folder = latest_folder(wanted);
  const auto paths = folder ? list_recordings(*folder) : folder.error();
  if (!paths) return paths.error();
  const auto latest = read_recording(paths->front(), Depth::card);
  const std::string job_id = latest ? latest->snapshot.run.job_id : "";
  auto files = read_fresh_files(job_id.empty() ? std::vector{paths->front()} : *paths, question.depth);
  if (!files) return files.error();
  std::erase_if(files->recordings, [&](const Recording& file) { return file.snapshot.run.job_id != job_id; });
  return Target{std::move(*files), job_id};
}

Result<Target> locate(const Question& question) {
  namespace fs = std::filesystem;
  std::string target = question.target;
  if (const auto here = target.empty() ? read_job_environment() : std::nullopt) target = here->id();
  if (target.empty()) return locate_folder(question, question.store);

  std::error_code error;
  const fs::file_status status = fs::status(target, error);
  const bool names_job = is_job_id(target) && !target.contains('[') && !target.ends_with(".jobcard");
  // Results are often kept in a folder named after the job, so a path must hold a recording to win.
  if (fs::is_directory(status) && (!names_job || latest_folder(target)))
    return locate_folder(question, target);
  if (names_job) {
    const std::string id = target.substr(0, target.find('.'));
    auto files = read_folder(question.store + "/" + id, question.depth);
    if (!files) return files.error();
    return Target{std::move(*files), id, target.substr(std::min(id.size() + 1, target.size()))};
  }
  if (status.type() != fs::file_type::not_found) {
    auto files = read_fresh_files({target}, question.depth);
    if (!files) return files.error();
    return Target{std::move(*files)};
  }
  if (fs::is_directory(fs::path(question.store) / target, error))
    return locate_folder(question, fs::path(question.store) / target);
  return Error{"there is no recording '" + target + "'",
               "it is not a job's id, a path, or a run in " + question.store,
               "'jobcard report' alone shows the latest run."};
}

/// One call of sacct for the `asked`, which are of `targets` and `listings` alike.
Failure fill_listings(const std::vector<Result<Target>>& targets, const std::vector<std::size_t>& asked,
                      std::vector<Listing>& listings, std::int64_t patience_us) {
  std::set<std::string> ids;
  bool all_recorded = true;
  for (const std::size_t index : asked) {
    ids.insert(targets[index]->id);
    all_recorded = all_recorded && !targets[index]->files.recordings.empty();
  }
  if (ids.empty()) return std::nullopt;
  std::string jobs;
  for (const std::string& id : ids) jobs += (jobs.empty() ? "--jobs=" : ",") + id;
  const auto take_job = [&](const AccountedJob& job) {
    for (const std::size_t index : asked) {
      if (ids.size() == 1 || listings[index].covers(job.job)) listings[index].add(job);
    }
  };
  return ask_accounting({"--allusers", jobs},
                        all_recorded ? std::min(patience_us, supplement_patience_us) : patience_us, take_job,
                        [](const Error&) {});
}

}  // namespace

std::vector<Result<JobSummary>> look_up_all(const std::vector<Question>& questions) {
  std::vector<Result<Target>> targets;
  std::vector<Listing> listings;
  std::vector<std::size_t> asked;
  for (const Question& question : questions) {
    const Result<Target>& target = targets.emplace_back(locate(question));
    listings.emplace_back(question.store, target ? target->id : "");
    if (target && !target->id.empty() && !is_asked_from_inside(*target)) asked.push_back(targets.size() - 1);
  }
  const Failure failure = fill_listings(targets, asked, listings, questions.front().slurm_patience_us);
  std::vector<Result<JobSummary>> answers;
  for (std::size_t index = 0; index < questions.size(); ++index) {
    Result<Target>& target = targets[index];
    answers.push_back(target ? answer(questions[index], *target, listings[index], failure) : target.error());
  }
  return answers;
}

Result<JobSummary> look_up(const Question& question) { return std::move(look_up_all({question}).front()); }

RecordedJobs::RecordedJobs(std::string store) : store_(std::move(store)) {
  if (const auto names = store_.empty() ? Error{} : list_store(store_))
    ids_.insert(names->begin(), names->end());
}

JobSummary RecordedJobs::summarise(const AccountedJob& job) const {
  Evidence evidence{{}, job};
  if (auto files =
          ids_.contains(job.job.id) ? read_folder(store_ + "/" + job.job.id, Depth::card) : Error{}) {
    evidence = evidence_of_attempt(std::move(*files), job);
  }
  return std::move(*jobcard::summarise(std::move(evidence)));
}

}  // namespace jobcard
