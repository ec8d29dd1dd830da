#include "sql/guard.hpp"

#include "sql/outline.hpp"
#include "sql/qualifiers.hpp"

namespace locktest {
namespace {

using Effect = Statement::Effect;
using Kind = Token::Kind;
using Part = Outline::Part;

[[noreturn]] void fail_outside(const Location& where, const Token& first, const Token& second) {
  where.fail("{} {} reaches outside the scratch database, which locktest makes and selects itself", first.text,
             second.text);
}

// Clauses that can stand in many kinds of statement.
void check_token(const Tokens& tokens, size_t at, const Location& where) {
  const Token& token = tokens[at];
  const Token& next = tokens[at + 1];
  if (next.is("(") && token.kind <= Kind::quoted_name &&
      Token{Kind::word, token.name()}.is_any(
          {"get_lock", "release_lock", "release_all_locks", "is_free_lock", "is_used_lock"})) {
    where.fail("{} would bypass locktest and could take the real application's lock: use the 'named-lock' scope",
               token.text);
  }
  if (token.kind != Kind::word) return;
  const Token& value = next.is("=") ? tokens[at + 2] : next;
  if ((token.is("into") && next.is_any({"outfile", "dumpfile"})) ||
      (token.is_any({"data", "index"}) && next.is("directory") && !tokens[at + 2].is("(")) ||
      (token.is("soname") && (next.kind == Kind::string || next.kind == Kind::placeholder)) ||
      (token.is("engine") && Token{Kind::word, value.name()}.is_any({"federated", "connect", "spider", "s3"}))) {
    fail_outside(where, token, value);
  }
}

// A user variable, a session variable, a local one, or a column of NEW.
void check_assignment(const Tokens& tokens, size_t at, const Location& where) {
  const size_t first = at;
  if (tokens[at].is_any({"names", "character", "charset"})) return;
  const bool user_variable = tokens[at].is("@") && !tokens[at + 1].is("@");
  while (tokens[at].is("@")) ++at;
  if (!user_variable && tokens[at].is_any({"global", "persist", "persist_only"})) {
    where.fail("a scenario may not set a global variable");
  }
  if (tokens[at].is_any({"session", "local", "new"}) && !tokens[at + 1].is_any({"=", ":"})) {
    at += tokens[at + 1].is(".") ? 2U : 1U;
  }
  while (user_variable && tokens[at + 1].is(".")) at += 2;
  if (!tokens[at + 1].is_any({"=", ":"}) || tokens[first].is("password")) {
    fail_outside(where, tokens[first - 1], tokens[first]);
  }
}

void check_set(const Tokens& tokens, Part part, const Location& where) {
  const size_t scope = tokens[part.first + 1].is_any({"session", "local"}) ? 1 : 0;
  if (tokens[part.first + 1 + scope].is("transaction")) return;
  int depth = 0;
  for (size_t at = part.first; at < part.end; ++at) {
    depth += tokens[at].depth_change();
    if (at == part.first || (depth == 0 && tokens[at].is(","))) check_assignment(tokens, at + 1, where);
  }
}

void check_part(const Tokens& tokens, Part part, bool in_program, const Location& where) {
  const Token& verb = tokens[part.first];
  const Token& next = tokens[part.first + 1];
  if (verb.is("set")) return check_set(tokens, part, where);
  if (verb.is_any({"create", "alter", "drop"})) {
    const Token& object = tokens[defined_object(tokens, part.first)];
    if (!object.is_any(
            {"table", "tables", "index", "view", "trigger", "procedure", "function", "event", "sequence", "prepare"})) {
      fail_outside(where, verb, object);
    }
    return;
  }
  if (verb.is_any({"select", "insert", "update",   "delete",  "replace", "with",      "(",       "table",
                   "values", "call",   "do",       "show",    "explain", "savepoint", "release", "rollback",
                   "commit", "begin",  "truncate", "prepare", "execute", "deallocate"}) ||
      (verb.is("start") && next.is("transaction")) ||
      (verb.is_any({"lock", "unlock", "rename", "analyze", "optimize"}) && next.is_any({"table", "tables"})) ||
      (in_program &&
       verb.is_any({"declare", "return", "leave", "iterate", "open", "fetch", "close", "signal", "resignal", "get"}))) {
    return;
  }
  if (verb.is("use")) where.fail("USE would leave the scratch database, which locktest makes and selects itself");
  const auto nearest = near_name(verb.text, {"SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "CALL", "CREATE"});
  where.fail("a scenario cannot run a statement that starts with '{}'{}", verb.text,
             nearest ? "; did you mean " + *nearest + "?"
                     : ": it is not known to stay in the scratch database (in a [list], YAML cuts SQL at each comma "
                       "unless it is quoted)");
}

void note_created(const Tokens& tokens, Part part, Names& created) {
  if (tokens[part.first].is("create")) {
    const size_t name = defined_object(tokens, part.first) + 1;
    created.push_back(lower(tokens[name + (tokens[name].is("if") ? 3 : 0)].name()));
  }
  for (size_t at = part.first; at < part.end && tokens[part.first].is_any({"rename", "alter"}); ++at) {
    const bool renames = tokens[at].is("rename") || (tokens[at].is_any({"to", "as"}) && tokens[at - 1].is("rename"));
    if (renames || (tokens[part.first].is("rename") && tokens[at].is("to"))) {
      created.push_back(lower(tokens[at + 1].name()));
    }
  }
}

void check_role(const Tokens& tokens, const Statement& statement, SqlRole role) {
  const Location& where = statement.where;
  if (statement.effect >= Effect::begin && statement.effect <= Effect::rollback) {
    where.fail("{} would bypass locktest: use the 'transaction' scope",
               tokens[0].is("set") ? "SET autocommit" : tokens[0].text);
  }
  if (tokens[0].is("set") && (tokens[1].is("transaction") || tokens[2].is("transaction") || statement.sets_isolation)) {
    where.fail("SET TRANSACTION would bypass locktest: use the 'isolation' option of the 'transaction' scope");
  }
  if (role == SqlRole::check && (statement.effect == Effect::write || statement.effect >= Effect::barrier)) {
    where.fail("a check may read but not write");
  }
}

}  // namespace

Statement parse_statement(std::string text, const Location& where, SqlRole role) {
  Statement statement{.where = where, .text = std::move(text)};
  Tokens tokens(statement.text, true);
  // 'C:\' closes only under NO_BACKSLASH_ESCAPES, so that is the mode it was written for.
  if (tokens.unclosed()) tokens = Tokens(statement.text, false);
  if (tokens.unclosed()) {
    where.fail("a quote or comment in this SQL is never closed (YAML cuts a plain line at ' #'; a '|' block is safe)");
  }
  if (tokens.size() == 0) where.fail("there is no SQL here");
  for (size_t i = 0; i < tokens.size(); ++i) check_token(tokens, i, where);
  const Outline outline = outline_of(tokens);
  if (outline.end < tokens.size()) where.fail("give each statement its own entry in the list");
  for (const Part part : outline.parts) {
    check_part(tokens, part, part.first > 0, where);
    note_created(tokens, part, statement.creates);
  }
  for_each_qualifier(tokens, [&](size_t /*at*/, const Qualifier& qualifier) {
    if (!contains(statement.qualifiers, qualifier)) statement.qualifiers.push_back(qualifier);
  });
  scan(tokens, statement);
  if (role != SqlRole::setup) {
    classify(tokens, statement);
    check_role(tokens, statement, role);
  }
  if (const Token* terminator = tokens.terminator()) {
    statement.text.resize(static_cast<size_t>(terminator->text.data() - statement.text.data()));
  }
  return statement;
}

void check_qualifiers(const Statement& statement, const Names& other_databases) {
  for (const auto& qualifier : statement.qualifiers) {
    if (qualifier.only_read && is_one_of(qualifier.name, {"information_schema", "performance_schema", "sys"})) continue;
    for (const auto& database : other_databases) {
      if (lower(database) != qualifier.name) continue;
      statement.where.fail("'{}' is another database of this server, and a scenario stays in its own: drop the '{}.'",
                           database, database);
    }
  }
}

}  // namespace locktest
