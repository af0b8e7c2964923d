
#include "findings/request_words.hpp"
#include "findings/words.hpp"
#include "model/formatted.hpp"

namespace jobcard::rules {
namespace {

std::optional<Finding> judge(const Demand& demand, const Thresholds& limits) {
  if (!has_idle_cores(demand, limits)) return std::nullopt;
  const double cpus = *as_figure(demand.cpus);
  const std::int64_t tasks = demand.tasks.value_or(1);
  const std::int64_t enough = enough_cpus(demand);
  std::string evidence = formatted("{} {} {} of its {} CPUs busy", subject(demand, "busiest"),
                                   demand.outcome == Demand::Outcome::unfinished ? "has so far kept" : "kept",
                                   format_number(demand.busy_cpus), cpus);
  const std::string asking = formatted("ask for {}.", format_quantity(as_figure(enough), "CPU", "CPUs"));
  std::string advice = capitalised(asking);
  if (!demand.is_serial || *demand.wanted_cpus < 0.5 * static_cast<double>(tasks)) {
    evidence += " on average.";
    // Accounting does not see the ranks that mpirun starts on the script's node.
    if (!demand.recorded && demand.tasks == 1)
      advice = "If the script uses mpirun, lower --ntasks. Otherwise " + asking;
    if (!demand.tasks) advice = "Run more of its steps side by side, or ask for fewer CPUs.";
    if (enough >= std::min(*demand.cpus, demand.asked_cpus.value_or(INT64_MAX)))
      advice = formatted("Its {} tasks mostly waited. Try fewer, and check with 'jobcard compare'.", tasks);
  } else if (tasks > 1) {
    evidence += demand.recorded ? formatted(": each of its {} tasks is serial.", tasks)
                                : formatted(", as {} serial tasks do.", tasks);
    advice = "Turn the program's threads on, or ask for fewer CPUs for each task.";
  } else {
    evidence += demand.recorded ? ": the program is serial, with one thread computing at a time."
                                : ", as a serial program does.";
    advice = "Turn the program's threads or ranks on, if it has any, or " + asking;
  }
  return Finding{
      evidence, if_whole(demand, advice), {}, {(cpus - *demand.busy_cpus) * *demand.all_elapsed_s}};
}

}  // namespace

extern const Rule idle_cores{
    "idle-cores",
    Judges::request,
    "",
    "The job left most of its CPUs idle",
    "Asking for CPUs does not make a program use them. A serial program uses one, and a threaded one as many "
    "as it is told to. Idle CPUs are charged all the same, and make the job wait longer in the queue.\n"
    "One busy thread on each core counts as full use. Jobs that were given whole nodes, that hold CPUs for "
    "their memory, or whose GPUs are not known to be busy are left alone.",
    for_each_demand<judge>};

}  // namespace jobcard::rules
