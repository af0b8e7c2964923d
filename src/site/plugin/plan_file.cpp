#include "site/plugin/plan_file.hpp"

#include <pwd.h>

#include "recording/background_file.hpp"
#include "sources/system_root.hpp"

namespace jobcard {
namespace {

std::string plan_path(const std::string& raw_job_id) {
  const passwd* const user = ::getpwuid(::geteuid());
  return std::string(user != nullptr ? user->pw_dir : "/dev/null") + "/.cache/jobcard/plan-" + raw_job_id;
}

}  // namespace

void leave_plan(const AllocationPlan& plan) {
  remove_plan(plan.job.raw_id);
  BackgroundFile file(plan_path(plan.job.raw_id));
  file.append(encode_plan(plan) + "\n", false);
  file.close(second_us / 2);
}

void remove_plan(const std::string& raw_job_id) { ::unlink(plan_path(raw_job_id).c_str()); }

std::optional<AllocationPlan> find_plan(const std::string& raw_job_id, std::int64_t job_start_unix_us) {
  const auto text = SystemRoot().read(plan_path(raw_job_id));
  auto plan = text && text->ends_with('\n') ? decode_plan(*text) : std::nullopt;
  return plan && plan->start_unix_us > Reading(job_start_unix_us - 60 * second_us) ? plan : std::nullopt;
}

}  // namespace jobcard
