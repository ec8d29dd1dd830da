#include "sql/qualifiers.hpp"

#include <map>

#include "sql/outline.hpp"

namespace locktest {
namespace {

using Kind = Token::Kind;

// What a name means at one depth of parentheses.
struct Clause {
  bool expression = false;  // "a.b" is a column here, and a table elsewhere
  bool selecting = false;
  bool defining = false;  // in DDL, where SET, UPDATE and VALUES open no expression
  bool joining = false;
  bool in_join_condition = false;

  void advance(const Token& token, const Token& previous) {
    if (token.kind != Kind::word && !token.is_any({";", ","})) return;
    if (defining && !token.is("select")) return;
    defining = false;
    if (token.is(";") || token.is_any({"insert", "replace", "delete", "table", "truncate", "call", "references"}) ||
        (token.is("update") && !previous.is_any({"key", "for"}))) {
      *this = {};
    } else if (token.is_any({"from", "join", "straight_join", "into"}) || (token.is(",") && in_join_condition)) {
      expression = in_join_condition = false;
      joining = joining || token.is_any({"join", "straight_join"});
    } else if (token.is("on") && joining) {
      expression = in_join_condition = true;
    } else if (token.is_any({"select", "set", "where", "by", "having", "update", "values", "if", "when", "return"})) {
      expression = true;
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

// Where each statement starts or ends, and whether DDL follows.
std::map<size_t, bool> statement_starts(const Tokens& tokens) {
  const Outline outline = outline_of(tokens);
  std::map<size_t, bool> starts{{outline.body, false}};
  for (const auto& part : outline.parts) {
    starts[part.end] = false;
    starts[part.first] =
        tokens[part.first].is_any({"create", "alter", "drop", "rename", "truncate", "lock", "analyze", "optimize"});
  }
  return starts;
}

}  // namespace

void for_each_qualifier(const Tokens& tokens, const std::function<void(size_t at, const Qualifier&)>& visit) {
  const std::map<size_t, bool> starts = statement_starts(tokens);
  std::vector<Clause> clauses(1);
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (const auto start = starts.find(i); start != starts.end()) clauses.assign(1, {.defining = start->second});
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
                                 !tokens[i - 1].is("for") && !tokens[i - 2].is_any({"nextval", "setval"});
      if (!may_be_column || !stands_alone(tokens, qualifier.name)) visit(i, qualifier);
    }
  }
}

}  // namespace locktest
