#pragma once
// What `acct` asks the site's database. Row security decides whose jobs it is told of.

#include "inquiry/acct_search.hpp"
#include "views/ranking.hpp"

namespace jobcard::database {

/// As `search_recordings`, with the database's jobs among those of the store. A job that both have is taken
/// from its files, which are the fresher. If the database fails, that is a problem, and the rest is listed.
/// Rows of nodes and loops are only in files. `setting` is a libpq connection string.
void search_site(const std::string& setting, const AcctQuery& query, const TakeJobRow& take_row,
                 const TakeProblem& take_problem);

/// Sums up the jobs that ended in the query's time, by `kind` (user or account), with those first that have
/// most of `sort` (cores, gpus or energy).
Result<std::vector<RankedRow>> rank(const std::string& setting, const AcctQuery& query,
                                    const std::string& kind, const std::string& sort);

}  // namespace jobcard::database
