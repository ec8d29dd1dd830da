#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/statement.hpp"

namespace locktest {

// Splits a script that the mysql client or a migration tool would load. What ties a dump to the server it came from
// is left out: its database's name, its replication state and its definers.
std::vector<Statement> parse_sql_file(std::string_view script, const std::string& file);

// A setup for one server can name collations, an SQL mode or a variable that the other lacks. This gives the SQL with
// their counterparts, or nothing if it names none.
std::optional<std::string> translated(std::string_view sql, bool for_mariadb);

}  // namespace locktest
