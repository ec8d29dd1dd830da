#include "sql/statement.hpp"

#include "sql/guard.hpp"
#include "sql/tokens.hpp"

namespace locktest {
namespace {

using Effect = Statement::Effect;
using Kind = Token::Kind;

bool reads_clock(const Token& token, const Token& next) {
  if (token.kind != Kind::word) return false;
  if (next.is("(") && token.is_any({"now", "sysdate", "curdate", "curtime", "unix_timestamp", "sleep"})) return true;
  return token.is_any({"current_timestamp", "current_time", "current_date", "localtime", "localtimestamp",
                       "utc_timestamp", "utc_time", "utc_date", "schedule"});
}

bool uses_session(const Token& token, const Token& next) {
  return token.is_any({"@", "temporary"}) ||
         (next.is("(") && token.is_any({"last_insert_id", "row_count", "found_rows", "connection_id", "lastval"}));
}

Effect effect_of(const Tokens& tokens) {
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
  if (locks) return Effect::locking_read;
  return tokens[0].is_any({"select", "with", "(", "table", "values"}) ? Effect::plain_read : Effect::other;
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
    depth += static_cast<int>(token.is("(")) - static_cast<int>(token.is(")"));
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

void describe(const Tokens& tokens, Statement& statement) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind <= Kind::string) statement.words.insert(lower(tokens[i].name()));
    statement.reads_table = statement.reads_table || (tokens[i].is("from") && !tokens[i + 1].is("dual"));
    statement.uses_session = statement.uses_session || uses_session(tokens[i], tokens[i + 1]);
  }
  statement.effect = effect_of(tokens);
  statement.only_updates = tokens[0].is("update");
  statement.uses_session = statement.uses_session || tokens[0].is("set");
  find_columns(tokens, statement);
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
  check_allowed(tokens, where, role);
  statement.qualifiers = find_qualifiers(tokens);

  const auto offset = [&](const Token& token) {
    return static_cast<size_t>(token.text.data() - statement.text.data());
  };
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind == Kind::placeholder) {
      statement.placeholders.push_back({offset(token), token.text.size(), token.name()});
    }
    statement.reads_clock = statement.reads_clock || reads_clock(token, tokens[i + 1]);
  }
  if (role != SqlRole::setup) describe(tokens, statement);
  if (role == SqlRole::check && statement.effect == Effect::write) where.fail("a check may read but not write");
  if (const Token* terminator = tokens.terminator()) statement.text.resize(offset(*terminator));
  return statement;
}

}  // namespace locktest
