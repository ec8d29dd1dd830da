#include "sql/equalities.hpp"

namespace locktest {
namespace {

bool is_literal_value(const Token& token) {
  return token.kind == Token::Kind::string || (token.kind == Token::Kind::word && parse_integer(token.text));
}

ColumnName column_at(const Tokens& tokens, size_t at) {
  ColumnName column{tokens[at - 1].is(".") ? lower(tokens[at - 2].name()) : "", lower(tokens[at].name())};
  for (size_t i = 0; i < tokens.size() && !column.table.empty(); ++i) {
    const Token& alias = tokens[i + (tokens[i + 2].is("as") ? 3 : 2)];
    if (tokens[i].is_any({"from", "join", "update", ","}) && lower(alias.name()) == column.table) {
      return {lower(tokens[i + 1].name()), column.name};
    }
  }
  return column;
}

Equality equality_at(const Tokens& tokens, size_t column) {
  Equality found{column_at(tokens, column)};
  size_t at = column + 2;
  while (tokens[at + 1].is(".")) at += 2;
  if (tokens[at].kind <= Token::Kind::quoted_name && !is_literal_value(tokens[at]) && !tokens[at + 1].is("(")) {
    found.other = column_at(tokens, at);
    return found;
  }
  for (int depth = 0; at < tokens.size() && !tokens[at].is("select"); ++at) {
    depth += tokens[at].depth_change();
    if (is_literal_value(tokens[at])) found.literals.push_back(tokens[at].name());
    if (depth <= 0 && !tokens[at + 1].is("(")) break;
  }
  return found;
}

}  // namespace

std::vector<Equality> equalities_in(std::string_view sql) {
  const Tokens tokens(sql, true);
  std::vector<Equality> found;
  bool in_condition = false;
  for (size_t at = 0; at < tokens.size(); ++at) {
    in_condition = tokens[at].is_any({"where", "on"}) || (in_condition && !tokens[at].is_any({"set", "update"}));
    if (tokens[at].is("using") && tokens[at + 1].is("(")) {
      found.push_back({column_at(tokens, at + 2), column_at(tokens, at + 2)});
    } else if (in_condition && tokens[at].kind <= Token::Kind::quoted_name && tokens[at + 1].is_any({"=", "in"})) {
      found.push_back(equality_at(tokens, at));
    }
  }
  return found;
}

}  // namespace locktest
