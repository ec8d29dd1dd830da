#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/statement.hpp"

namespace locktest {

// Splits a script as the mysql client would, such as the output of mysqldump. What ties a dump to the server it came
// from is left out: its database, its replication state and its definers.
std::vector<Statement> parse_sql_file(std::string_view script, const std::string& file);

// Every dump of MySQL 8 names collations that MariaDB 10 lacks. This gives the statement with those that later
// versions of MariaDB take them to mean, or nothing if it names none.
std::optional<Statement> with_mariadb_collations(const Statement& statement);

}  // namespace locktest
