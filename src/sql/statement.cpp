#include "sql/statement.hpp"

#include "sql/tokens.hpp"

namespace locktest {
namespace {

using Effect = Statement::Effect;
using Kind = Token::Kind;

constexpr size_t longest_zone_name = 40;

bool reads_clock(const Token& token, const Token& next) {
  if (token.kind != Kind::word) return false;
  if (next.is("(") && token.is_any({"now", "sysdate", "curdate", "curtime", "unix_timestamp", "sleep"})) return true;
  return token.is_any({"current_timestamp", "current_time", "current_date", "localtime", "localtimestamp",
                       "utc_timestamp", "utc_time", "utc_date", "schedule"});
}

bool reads_session(const Token& token, const Token& next) {
  return next.is("(") && token.is_any({"last_insert_id", "row_count", "found_rows", "connection_id", "lastval"});
}

bool calls(const Tokens& tokens, std::initializer_list<std::string_view> functions) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i + 1].is("(") && tokens[i].is_any(functions)) return true;
  }
  return false;
}

// Of SET autocommit: turning it on commits.
std::optional<Effect> autocommit_effect(const Tokens& tokens) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!Token{Kind::word, tokens[i].name()}.is("autocommit")) continue;
    return tokens[i + 2].is_any({"0", "off", "false"}) ? Effect::begin : Effect::commit;
  }
  return std::nullopt;
}

std::optional<Effect> control_effect(const Tokens& tokens) {
  const Token& verb = tokens[0];
  if (verb.is("rollback")) return tokens[1].is("to") || tokens[2].is("to") ? Effect::barrier : Effect::rollback;
  if (verb.is("commit")) return Effect::commit;
  if (verb.is("begin") || (verb.is("start") && tokens[1].is("transaction"))) return Effect::begin;
  if (verb.is_any({"lock", "unlock"})) return Effect::barrier;
  if (verb.is_any({"savepoint", "release", "show", "explain", "describe", "desc", "use", "prepare", "deallocate"})) {
    return Effect::session;
  }
  if (verb.is_any({"create", "alter", "drop", "truncate", "rename", "analyze", "optimize"})) {
    return tokens[1].is("temporary") ? Effect::barrier : Effect::definition;
  }
  if (calls(tokens, {"get_lock"})) return Effect::get_lock;
  if (calls(tokens, {"release_lock", "release_all_locks"})) return Effect::release_lock;
  if (calls(tokens, {"is_used_lock", "is_free_lock"})) return Effect::barrier;
  if (verb.is("set")) return autocommit_effect(tokens);
  const bool known =
      verb.is_any({"select", "with", "(", "table", "values", "do", "insert", "replace", "update", "delete", "call"});
  return known ? std::nullopt : std::optional(Effect::unknown);
}

Effect data_effect(const Tokens& tokens) {
  bool locks = false;
  bool writes = tokens[0].is("call");
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if ((token.is("for") && tokens[i + 1].is_any({"update", "share"})) ||
        (token.is("lock") && tokens[i + 1].is("in"))) {
      locks = true;
    } else if (token.is_any({"insert", "replace", "update", "delete"}) && !tokens[i - 1].is("for")) {
      writes = writes || i == 0 || !tokens[i + 1].is("(");  // INSERT() and REPLACE() are also string functions
    }
  }
  if (writes) return Effect::write;
  return locks ? Effect::locking_read : Effect::plain_read;
}

bool is_table_name(const Token& token) { return token.kind <= Kind::string && !token.is("dual"); }

void find_table(const Tokens& tokens, Statement& statement) {
  size_t at = 1;
  if (tokens[0].is_any({"insert", "replace", "update", "delete", "table", "truncate"})) {
    while (
        tokens[at].is_any({"low_priority", "high_priority", "delayed", "quick", "ignore", "into", "from", "table"})) {
      ++at;
    }
  } else {
    while (at < tokens.size() && !(tokens[at - 1].is_any({"from", "table"}) && is_table_name(tokens[at]))) ++at;
  }
  if (tokens[at + 1].is(".")) at += 2;
  if (!is_table_name(tokens[at])) return;
  statement.table = lower(tokens[at].name());
  statement.writes_only_table = tokens[0].is_any({"insert", "replace"}) ||
                                (tokens[0].is("update") && (tokens[at + 1].is("set") || tokens[at + 2].is("set"))) ||
                                (tokens[0].is("delete") && tokens[at - 1].is("from") && !tokens[at + 1].is(","));
}

void find_filter(const Tokens& tokens, Statement& statement) {
  bool in_where = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (in_where && tokens[i].is_any({"or", "select"})) return statement.filter.clear();
    if (in_where && tokens[i].kind <= Kind::quoted_name && tokens[i + 1].is_any({"=", "in"})) {
      statement.filter.push_back(lower(tokens[i].name()));
    }
    in_where = in_where || tokens[i].is("where");
  }
}

void note_variable(const Tokens& tokens, size_t at, Statement& statement) {
  if (!tokens[at].is("@") || tokens[at - 1].is("@") || tokens[at + 1].is("@")) return;
  const bool listed = tokens[0].is_any({"set", "call"}) || !statement.variables_set.empty();
  const bool assigned = tokens[at + 2].is(":") || tokens[at - 1].is_any({"set", "into"}) ||
                        (listed && tokens[at - 1].is(",")) || (tokens[0].is("call") && tokens[at - 1].is("("));
  (assigned ? statement.variables_set : statement.variables_read).insert(lower(tokens[at + 1].name()));
}

// A column is named by the last token of its entry in the outermost select list.
void find_columns(const Tokens& tokens, Statement& statement) {
  if (!tokens[0].is_any({"select", "with"})) {
    statement.has_more_columns =
        tokens[0].is_any({"call", "show", "(", "table", "values"}) || statement.words.contains("returning");
    return;
  }
  int depth = 0;
  bool in_list = false;
  for (size_t i = 0; i <= tokens.size(); ++i) {
    const Token& token = tokens[i];
    depth += token.depth_change();
    if (depth > 0) continue;
    const bool ends_list = i == tokens.size() || (!tokens[i - 1].is(".") &&
                                                  token.is_any({"from", "where", "union", "limit", "having", "for"}));
    if (in_list && (ends_list || token.is(","))) {
      const Token& last = tokens[i - 1];
      const bool named = tokens[i - 2].is_any({"as", "select", ",", ".", ")", "distinct"});
      if (last.is("*") || (!named && last.kind != Kind::symbol)) statement.has_more_columns = true;
      if (named && last.kind <= Kind::string && is_name(last.name())) statement.columns.push_back(last.name());
      if (ends_list) return;
    }
    in_list = in_list || token.is("select");
  }
  statement.has_more_columns = true;
}

}  // namespace

void scan(const Tokens& tokens, Statement& statement) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind == Kind::placeholder) {
      const auto offset = static_cast<size_t>(token.text.data() - statement.text.data());
      statement.placeholders.push_back({offset, token.text.size(), token.name()});
    }
    note_variable(tokens, i, statement);
    if (token.kind == Kind::string && token.text.size() < longest_zone_name) {
      if (std::string name = lower(token.name()); is_zone_name(name)) statement.zone_names.insert(std::move(name));
    }
    if (token.kind != Kind::word) continue;
    statement.reads_clock |= reads_clock(token, tokens[i + 1]);
    statement.is_random |= token.is("rand") && tokens[i + 2].is(")");
    statement.is_dynamic |= (token.is("prepare") && tokens[i + 2].is("from")) ||
                            (token.is("execute") && (i == 0 || tokens[i + 1].is("immediate")));
    statement.sets_isolation |= tokens[0].is("set") && ((token.is("isolation") && tokens[i + 1].is("level")) ||
                                                        token.is_any({"transaction_isolation", "tx_isolation"}));
  }
}

void classify(const Tokens& tokens, Statement& statement) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind < Kind::string || token.text.starts_with('"') || token.is("*")) {
      statement.words.insert(lower(token.name()));
    }
    statement.reads_session |= reads_session(token, tokens[i + 1]);
    statement.uses_session |= token.is_any({"@", "temporary"});
    statement.has_subquery |= i > 0 && token.is("select");
  }
  statement.effect = control_effect(tokens).value_or(data_effect(tokens));
  find_table(tokens, statement);
  if (tokens[0].is("set") && statement.effect == Effect::plain_read && !statement.words.contains("select")) {
    statement.effect = Effect::session;
  }
  statement.only_updates = tokens[0].is("update");
  statement.inserts = statement.effect == Effect::write && !tokens[0].is_any({"update", "delete"});
  statement.no_wait = statement.words.contains("nowait");
  statement.skips_locked = statement.words.contains("skip") && statement.words.contains("locked");
  statement.reads_session |= !statement.variables_read.empty();
  statement.uses_session |= statement.reads_session || tokens[0].is_any({"set", "lock"});
  find_filter(tokens, statement);
  find_columns(tokens, statement);
}

Statement classified(std::string text) {
  Statement statement{.text = std::move(text)};
  const Tokens tokens(statement.text, true);
  scan(tokens, statement);
  classify(tokens, statement);
  const bool several = std::any_of(tokens.begin(), tokens.end(), [](const Token& token) { return token.is(";"); });
  if (several) statement.effect = Effect::unknown;
  return statement;
}

Statement classified_body(std::string text) {
  Statement body = classified(std::move(text));
  const auto has = [&](std::initializer_list<const char*> words) {
    return std::any_of(words.begin(), words.end(), [&](const char* word) { return body.words.contains(word); });
  };
  body.effect = has({"commit", "rollback", "transaction", "truncate", "create", "alter", "drop", "get_lock"})
                    ? Effect::unknown
                    : data_effect(Tokens(body.text, true));
  body.writes_only_table = body.only_updates = false;
  body.uses_session = body.reads_session || !body.variables_set.empty();
  return body;
}

bool is_zone_name(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) {
    return is_one_of(text,
                     {"utc",     "gmt",     "cet",     "eet",   "wet", "met", "est",       "mst",      "hst", "est5edt",
                      "cst6cdt", "mst7mdt", "pst8pdt", "japan", "rok", "prc", "singapore", "hongkong", "gb",  "nz"});
  }
  return is_one_of(text.substr(0, slash), {"africa", "america", "antarctica", "arctic", "asia", "atlantic", "australia",
                                           "brazil", "canada", "etc", "europe", "indian", "mexico", "pacific", "us"});
}

std::string_view condition_of(std::string_view sql) {
  const size_t where = sql.find("WHERE");
  return sql.substr(where != std::string_view::npos ? where : std::min(sql.find("where"), sql.size()));
}

std::string shape_of(std::string_view sql) {
  std::string shape;
  SqlLexer lexer(sql);
  const char* last_end = sql.data();
  while (const auto token = lexer.next()) {
    if (!token->is_code()) continue;
    const bool spaced = std::exchange(last_end, token->text.data() + token->text.size()) != token->text.data();
    const bool literal = token->text[0] == '\'' || std::isdigit(static_cast<unsigned char>(token->text[0])) != 0;
    if (literal && (shape.ends_with("?,") || shape.ends_with("?."))) {
      shape.pop_back();
      continue;
    }
    if (spaced && !shape.empty()) shape += ' ';
    shape += literal ? "?" : token->text;
    if (shape.ends_with("(?), (?)") || shape.ends_with("(?),(?)")) shape.erase(shape.rfind(','));
  }
  return shape;
}

}  // namespace locktest
