#pragma once

#include "site/database/connection.hpp"

namespace jobcard::database {

/// Creates the tables or brings them up to date, in one transaction. Gives a line on what is there now.
/// An empty `support_role` leaves the one that there is.
std::string migrate(Connection& database, const std::string& support_role);

/// Makes the connection fail unless the tables are of this jobcard's version.
void require_schema(Connection& database);

}  // namespace jobcard::database
