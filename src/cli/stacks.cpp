#include "inquiry/stacks.hpp"

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "views/stacks.hpp"

namespace jobcard {

int stacks_command(const StacksOptions& options) {
  const Settings settings = load_settings_aloud();
  const auto found = find_stacks({options.target, settings.dir, settings.slurm_patience_us, options.stored});
  if (!found) return fail(found.error());
  return print(stacks_text(found->listing, {found->id, found->were_stored, options.full}));
}

}  // namespace jobcard
