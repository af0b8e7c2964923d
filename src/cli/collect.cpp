#include "allocation/plan.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "collector/for_job.hpp"
#include "collector/orders.hpp"
#include "model/scan.hpp"
#include "os/environment.hpp"

namespace jobcard {

int collect_command_on_node(const CollectOptions& options) {
  const auto plan = decode_plan(options.plan);
  if (!plan)
    return fail({"the plan is not valid", "",
                 "'jobcard start' runs this command; every node needs the same release."},
                usage_status);
  if (!options.order) {
    const Reading node_index =
        options.orders_on_stdin ? parse_integer(variable("SLURM_NODEID")) : std::nullopt;
    collect_for_job(plan_for_node(*plan, node_index), options.orders_on_stdin);
  }
  const std::string numbered = from_word(*options.order);
  std::string_view line = numbered;
  const std::string_view number = take_until(line, ' ');
  if (!give_order(socket_of_job(plan->job.raw_id), line, 5 * second_us)) return 1;
  return print(order::with(answer_word, number) + "\n");
}

}  // namespace jobcard
