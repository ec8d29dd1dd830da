#pragma once

#include "sql/statement.hpp"

// Keeps a scenario inside its scratch database, and keeps locks and transactions in the simulator's hands.
namespace locktest {

// Where a statement stands decides what it may do.
enum class SqlRole : uint8_t { setup, step, check };

// Throws UsageError unless the statement, and each one inside it, is of a kind known to be safe in that role.
Statement parse_statement(std::string text, const Location& where, SqlRole role);

// Throws UsageError if the statement names one of the server's other databases.
void check_qualifiers(const Statement& statement, const Names& other_databases);

}  // namespace locktest
