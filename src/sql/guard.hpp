#pragma once

#include <vector>

#include "sql/statement.hpp"
#include "sql/tokens.hpp"

// Keeps a scenario inside its scratch database, and keeps locks and transactions in the engine's hands.
namespace locktest {

// Throws UsageError for a statement that reaches the whole server or bypasses the engine.
void check_allowed(const Tokens& tokens, const Location& where, SqlRole role);

// Whether it is one of the server-wide statements that dumps carry as a matter of course.
bool is_dump_boilerplate(const Tokens& tokens);

// The qualifiers that are not certainly a table or an alias.
std::vector<Qualifier> find_qualifiers(const Tokens& tokens);

// Throws UsageError if the statement names one of the server's other databases.
void check_qualifiers(const Statement& statement, const Names& other_databases);

}  // namespace locktest
