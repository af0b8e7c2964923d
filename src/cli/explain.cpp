#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "views/explanation.hpp"

namespace jobcard {

int explain_command(const std::string& id, bool markdown) {
  if (markdown) return print(rules_markdown());
  if (id.empty()) return print(rules_text());
  const auto rule = find_rule(id);
  if (!rule) return fail(rule.error(), usage_status);
  return print(explanation_text(**rule, load_settings_aloud().policy.limits, style_for(STDOUT_FILENO)));
}

}  // namespace jobcard
