#include "scheduler/squeue.hpp"

#include <array>

#include "model/scan.hpp"
#include "scheduler/slurm_command.hpp"
#include "scheduler/values.hpp"

namespace jobcard {

Result<std::vector<QueuedJob>> ask_queue(const std::vector<std::string>& selection,
                                         std::int64_t patience_us) {
  const std::string separator = make_separator();
  std::string format = "--format=";
  // A record starts with a separator too, so that a newline in a name is only text.
  for (const char letter : std::string_view("iAPjuTrNMSlk"))
    format.append(separator).append("%").push_back(letter);
  std::vector<std::string> arguments{"squeue", "--noheader", format};
  arguments.insert(arguments.end(), selection.begin(), selection.end());
  std::string output;
  if (auto failure = ask_slurm(std::move(arguments), patience_us,
                               [&](std::string_view line) { output.append(line).append("\n"); })) {
    return *failure;
  }
  std::vector<QueuedJob> jobs;
  std::size_t at = output.find(separator);
  const auto next = [&] {
    if (at == std::string::npos) return std::string();
    const std::size_t begin = at + separator.size();
    at = output.find(separator, begin);
    return std::string(trim(std::string_view(output).substr(begin, at - begin)));
  };
  while (at != std::string::npos) {
    QueuedJob job{next(), next(), next(), next(), next(), next(), next(), next(), next(), next(), {}, {}};
    job.elapsed_us = parse_slurm_duration(job.elapsed);
    job.limit_us = parse_slurm_duration(next());
    if (std::string comment = next(); comment != "(null)") job.comment = std::move(comment);
    jobs.push_back(std::move(job));
  }
  return jobs;
}

std::string_view explain_reason(std::string_view reason) {
  // By how the reason starts; the more particular ones first.
  constexpr auto explanations = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"Priority", "other jobs are ahead of it"},
      {"Resources", "it is next, and waits for resources to come free"},
      {"None", "the scheduler has not looked at it yet"},
      {"DependencyNeverSatisfied", "a job that it depends on failed; cancel it"},
      {"Dependency", "it waits for another job"},
      {"JobHeldUser", "you hold it; 'scontrol release' lets it go"},
      {"JobHeldAdmin", "an administrator holds it"},
      {"BeginTime", "its start time has not come"},
      {"JobArrayTaskLimit", "as many of the array's tasks run as it allows"},
      {"ReqNodeNotAvail", "nodes that it needs are down or reserved"},
      {"Nodes required", "nodes that it needs are down or reserved"},
      {"NodeDown", "a node that it needs is down"},
      {"Reservation", "its reservation has not begun or is full"},
      {"Licenses", "it waits for a licence"},
      {"PartitionTimeLimit", "it asks for more time than the partition allows"},
      {"PartitionNodeLimit", "the partition does not allow this number of nodes"},
      {"PartitionConfig", "the partition can never give what it asks for"},
      {"Partition", "the partition is not running jobs"},
      {"BadConstraints", "no node has what it asks for"},
      {"Invalid", "its account or QOS is not valid"},
      {"launch failed", "it could not be started and is held"},
      {"Prolog", "its nodes are being prepared"},
      {"Cleaning", "it was requeued and is being cleaned up"},
      {"AssocGrp", "your account is at one of its limits"},
      {"QOSGrp", "all users of this QOS are at one of its limits"},
  });
  for (const auto& [start, words] : explanations) {
    if (reason.starts_with(start)) return words;
  }
  if (!reason.starts_with("QOS") && !reason.starts_with("Assoc") && !reason.starts_with("Max")) return {};
  const bool per_job =
      reason.contains("PerJob") || reason.contains("PerNode") || reason.starts_with("QOSMin");
  return per_job ? "its request is outside the limits for one job; change it"
                 : "your running jobs have reached a limit";
}

}  // namespace jobcard
