#include "sql/guard.hpp"

namespace locktest {
namespace {

using Kind = Token::Kind;

bool defines(const Token& token) { return token.is_any({"create", "alter", "drop"}); }

// The word that says what CREATE, ALTER or DROP at `verb` acts on.
const Token& defined_object(const Tokens& tokens, size_t verb) {
  size_t at = verb + 1;
  if (tokens[at].is("or")) at += 2;
  return tokens[at];
}

bool defines_server_object(const Tokens& tokens, size_t at) {
  if (!defines(tokens[at])) return false;
  // Within ALTER TABLE, "DROP role" drops a column.
  if (at > 0 && tokens[0].is("alter")) return false;
  return defined_object(tokens, at)
             .is_any({"database", "schema", "user", "role", "server", "tablespace", "undo", "instance", "resource",
                      "logfile"}) ||
         (defined_object(tokens, at).is("spatial") && tokens[at + 2].is("reference"));
}

bool sets_global(const Tokens& tokens, size_t at) {
  if (!tokens[at].is_any({"global", "persist", "persist_only"})) return false;
  const bool as_variable = tokens[at - 1].is("@") && tokens[at - 2].is("@");
  if (!tokens[at - (as_variable ? 3 : 1)].is_any({"set", ","})) return false;
  if (!as_variable) {
    return tokens[at - 1].is("set") ? tokens[at + 1].kind != Kind::symbol : tokens[at + 2].is_any({"=", ":", "."});
  }
  return tokens[at + 3].is_any({"=", ":", "."});
}

bool starts_statement(const Tokens& tokens, size_t at) {
  return at == 0 || tokens[at - 1].is_any({";", "begin", "then", "else", "do", "row", "loop", "repeat", ")"});
}

// These are looked for everywhere, since a trigger or a procedure can hold them too.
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
  if (sets_global(tokens, at)) where.fail("a scenario may not set a global variable");
  if (defines_server_object(tokens, at)) {
    where.fail("{} {} reaches outside the scratch database, which locktest makes and selects itself", token.text,
               defined_object(tokens, at).text);
  }
  if ((token.is("prepare") && tokens[at + 2].is("from")) || (token.is("execute") && next.is("immediate"))) {
    where.fail("dynamic SQL cannot be checked to stay in the scratch database: write the statement out");
  }
  const bool writes_file = token.is_any({"outfile", "dumpfile", "soname"}) && next.kind == Kind::string;
  const bool administers = token.is_any({"grant", "revoke", "kill", "shutdown", "flush", "install", "uninstall"}) &&
                           next.kind != Kind::symbol && !next.is("from") && starts_statement(tokens, at);
  if (writes_file || administers || (token.is("set") && next.is("password") && starts_statement(tokens, at))) {
    where.fail("{} {} reaches outside the scratch database", token.text, next.text);
  }
}

bool controls_transaction(const Tokens& tokens) {
  if (tokens[0].is("rollback")) return !tokens[1].is("to") && !tokens[2].is("to");
  if (tokens[0].is("set")) {
    return std::any_of(tokens.begin(), tokens.end(),
                       [](const Token& token) { return lower(token.name()) == "autocommit"; });
  }
  return tokens[0].is_any({"begin", "commit", "xa"}) || (tokens[0].is("start") && tokens[1].is("transaction"));
}

void check_verb(const Tokens& tokens, const Location& where, SqlRole role) {
  const Token& verb = tokens[0];
  if (controls_transaction(tokens)) {
    if (role == SqlRole::setup && !verb.is("xa")) return;
    where.fail("{} would bypass locktest: use the 'transaction' scope", verb.is("set") ? "SET autocommit" : verb.text);
  }
  if (role == SqlRole::step && verb.is("set") && (tokens[1].is("transaction") || tokens[2].is("transaction"))) {
    where.fail("SET TRANSACTION would bypass locktest: use the 'isolation' option of the 'transaction' scope");
  }
  if (verb.is_any({"select", "insert", "update", "delete", "replace", "with", "(", "table", "values", "call", "do",
                   "set", "show", "explain", "savepoint", "release", "rollback"}) ||
      (defines(verb) && tokens[1].is("temporary"))) {
    return;
  }
  if (verb.is("use")) where.fail("USE would leave the scratch database, which locktest makes and selects itself");
  if (!defines(verb) && !verb.is_any({"truncate", "analyze", "optimize", "lock", "unlock"}) &&
      !(verb.is("rename") && !tokens[1].is("user"))) {
    const auto nearest = near_name(verb.text, {"SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "CALL", "CREATE"});
    where.fail("a scenario cannot run a statement that starts with '{}'{}", verb.text,
               nearest ? "; did you mean " + *nearest + "?"
                       : " (in a [list], YAML cuts SQL at each comma unless it is quoted)");
  }
  if (role != SqlRole::setup) {
    where.fail("{} commits the open transaction by itself, so it may stand only in 'setup'", verb.text);
  }
}

// What a name means at one depth of parentheses.
struct Clause {
  bool expression = false;  // "a.b" is a column here, and a table elsewhere
  bool selecting = false;
  bool joining = false;
  bool in_join_condition = false;

  void advance(const Token& token, const Token& previous) {
    if (token.kind != Kind::word && !token.is_any({";", ","})) return;
    if (token.is(";") || token.is_any({"insert", "replace", "delete", "table", "truncate", "call", "references"}) ||
        (token.is("update") && !previous.is_any({"key", "for"}))) {
      *this = {};
    } else if (token.is_any({"from", "join", "straight_join", "into"}) || (token.is(",") && in_join_condition)) {
      expression = in_join_condition = false;
      joining = joining || token.is_any({"join", "straight_join"});
    } else if (token.is("on") && joining) {
      expression = in_join_condition = true;
    } else if (token.is_any({"select", "set", "where", "by", "having", "update", "values", "if", "when", "return"})) {
      expression = !token.is("if") || !previous.is_any({"table", "tables", "view", "trigger", "procedure", "function"});
      in_join_condition = in_join_condition && token.is_any({"if", "when"});
      selecting = selecting || token.is("select");
    }
  }
};

bool is_identifier(const Token& token) {
  if (token.kind == Kind::word) return token.text.find_first_not_of("0123456789") != std::string_view::npos;
  return token.kind == Kind::quoted_name || token.text.starts_with('"');  // the latter under ANSI_QUOTES
}

bool stands_alone(const Tokens& tokens, const std::string& name) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (is_identifier(tokens[i]) && !tokens[i + 1].is(".") && lower(tokens[i].name()) == name) return true;
  }
  return is_one_of(name, {"new", "old"});
}

}  // namespace

void check_allowed(const Tokens& tokens, const Location& where, SqlRole role) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    check_token(tokens, i, where);
    if (tokens[i].is(";") && !tokens[0].is("create")) where.fail("give each statement its own entry in the list");
  }
  check_verb(tokens, where, role);
}

bool is_dump_boilerplate(const Tokens& tokens) {
  if (tokens[0].is("use") || (defines(tokens[0]) && tokens[1].is_any({"database", "schema"}))) return true;
  const auto is_replication_state = [](const Token& token) {
    return token.is_any({"gtid_purged", "gtid_slave_pos", "sql_log_bin"});
  };
  return tokens[0].is("set") && std::any_of(tokens.begin(), tokens.end(), is_replication_state);
}

std::vector<Qualifier> find_qualifiers(const Tokens& tokens) {
  std::vector<Qualifier> found;
  std::vector<Clause> clauses(1);
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.is("(")) {
      clauses.push_back(clauses.back());
      clauses.back().in_join_condition = false;
    } else if (token.is(")") && clauses.size() > 1) {
      clauses.pop_back();
    } else if (tokens[i - 1].is(".")) {
      continue;
    } else if (!tokens[i + 1].is(".") || !is_identifier(token)) {
      clauses.back().advance(token, tokens[i - 1]);
    } else {
      const Qualifier qualifier{lower(token.name()), clauses.back().selecting};
      const bool may_be_column = clauses.back().expression && !tokens[i + 3].is_any({".", "("}) &&
                                 !tokens[i - 1].is_any({"to", "rename", "for", "exists"}) &&
                                 !tokens[i - 2].is_any({"nextval", "setval"});
      if (!contains(found, qualifier) && !(may_be_column && stands_alone(tokens, qualifier.name))) {
        found.push_back(qualifier);
      }
    }
  }
  return found;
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
