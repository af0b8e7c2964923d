#pragma once
// What `acct` does alike with and without the site's database.

#include "cli/commands.hpp"
#include "inquiry/acct_search.hpp"

namespace jobcard {

Result<AcctQuery> make_acct_query(const AcctOptions& options, const Settings& settings);

using AcctSearch = std::function<void(const AcctQuery&, const TakeJobRow&, const TakeProblem&)>;

/// Writes the table or the CSV of what `search` finds, and returns the exit status.
int print_acct(const AcctOptions& options, const AcctQuery& query, const AcctSearch& search);

}  // namespace jobcard
