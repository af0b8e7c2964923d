// EAR's accounting. `jobcard acct` has its tables, and only the CSV differs.

#include "compat/ear_csv.hpp"
#include "compat/stand_in.hpp"
#include "inquiry/acct_search.hpp"
#include "model/scan.hpp"
#include "os/environment.hpp"
#include "os/whole_file.hpp"
#include "scheduler/slurm_command.hpp"

namespace jobcard {
namespace {

std::string unquoted(std::string_view field) {
  return std::string(field.starts_with('"') ? field.substr(1, field.size() - 2) : field);
}

/// `command` chooses the steps, so that a filter means here what it does there.
Failure choose_steps(std::vector<std::string> command, std::vector<AcctQuery::Target>& targets) {
  command.insert(command.end(), {"-l", "--csv=-"});  // Rows of nodes come only from recordings.
  bool is_header = true;
  const auto take_line = [&](std::string_view line) {
    if (std::exchange(is_header, false)) return;
    std::string id = unquoted(take_until(line, ','));
    std::string step = unquoted(take_until(line, ','));
    if (targets.empty() || targets.back().id != id || targets.back().step != step)
      targets.push_back({std::move(id), std::move(step)});
  };
  return ask_slurm(std::move(command), hour_us, take_line, [](std::string_view) { return true; });
}

int write_csv(const std::vector<std::string>& command, AcctRows rows, const std::string& path) {
  AcctQuery query{.store = load_settings_aloud().dir, .rows = rows};
  int status = 0;
  if (const Failure failure = choose_steps(command, query.targets)) {
    std::string_view said = trim(failure->cause);
    if (said.starts_with("jobcard: ")) take_until(said, ' ');
    status = fail({"eacct", std::string(said.substr(0, said.find_last_not_of('.') + 1))});
    if (query.targets.empty()) return status;
  }
  WholeFile file(path == "no_file" ? "-" : path);
  file.write(ear_csv_header(rows));
  std::string current_job;
  std::map<std::pair<std::string, std::string>, Reading> first_unix_us;  // By step and node.
  const auto take_row = [&](const AcctJob& job, const AcctRow& row) {
    if (std::exchange(current_job, job.id) != job.id) first_unix_us.clear();
    const Reading first_us = first_unix_us.try_emplace({row.step, row.node}, row.start_unix_us).first->second;
    file.write(ear_csv_line(rows, job, row, first_us));
  };
  if (!query.targets.empty())
    search_recordings(query, take_row, [&](const Error& problem) { status = fail(problem); });
  const Failure failure = file.finish();
  return failure ? fail(*failure) : status;
}

int list(const Call& call) {
  std::vector<std::string> command{own_program(), "acct"};
  for (const char* flag : {"-j", "-a", "-s", "-e", "-n", "-u"}) {
    if (const Text value = call.get(flag)) command.insert(command.end(), {flag, *value});
  }
  const AcctRows rows = call.has("-r") ? AcctRows::loops : call.has("-l") ? AcctRows::nodes : AcctRows::steps;
  if (const Text path = call.get("-c")) return write_csv(command, rows, *path);
  if (rows != AcctRows::steps) command.emplace_back(rows == AcctRows::loops ? "-r" : "-l");
  return become(command);
}

}  // namespace

const StandIn eacct{"eacct", "-j= -a= -s= -e= -n= -u= -l -r -c=", false,
                    "[-j JOB[.STEP],...] [-a NAME] [-s YYYY-MM-DD] [-e YYYY-MM-DD]\n"
                    "       [-n N|all] [-u USER] [-l | -r] [-c FILE|no_file]\n\n"
                    "As 'jobcard acct': your last 20 recorded jobs. -l has a row for each node, and -r\n"
                    "for each node and ten seconds. -c writes EAR's CSV instead.",
                    list};

}  // namespace jobcard
