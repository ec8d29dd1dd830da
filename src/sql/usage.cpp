#include "sql/usage.hpp"

namespace locktest {
namespace {

// For each token, the column that it helps to fill. A token that only names that column has a mark instead.
using Targets = std::map<size_t, std::string>;
constexpr const char* target_mark = "";

Targets targets_of_insert(const Tokens& tokens, const Schema::Table& table) {
  Targets targets;
  Names columns;
  size_t at = 0;
  for (int depth = 0; at < tokens.size() && (depth > 0 || !tokens[at].is_any({"values", "value"})); ++at) {
    depth += tokens[at].depth_change();
    if (tokens[at].is("set")) return {};
    if (depth == 0 || tokens[at].kind > Token::Kind::quoted_name) continue;
    columns.push_back(tokens[at].name());
    targets[at] = target_mark;
  }
  if (columns.empty()) columns = table.columns;
  size_t column = 0;
  for (int depth = 0; ++at < tokens.size() && (depth > 0 || tokens[at].is_any({"(", ","}));) {
    depth += tokens[at].depth_change();
    column = depth == 0 ? 0 : column + (depth == 1 && tokens[at].is(",") ? 1 : 0);
    if (column >= columns.size()) return {};
    targets[at] = lower(columns[column]);
  }
  return targets;
}

Targets targets_of_update(const Tokens& tokens) {
  Targets targets;
  std::string column;
  int depth = 0;
  for (size_t at = 0; at < tokens.size() && (depth > 0 || !tokens[at].is_any({"where", "order", "limit"})); ++at) {
    depth += tokens[at].depth_change();
    if (depth == 0 && tokens[at].is(",")) column.clear();
    if (column.empty() && depth == 0 && tokens[at + 1].is("=")) {
      column = lower(tokens[at].name());
      targets[at] = target_mark;
    } else if (!column.empty()) {
      targets[at] = column;
    }
  }
  return targets;
}

}  // namespace

Usage usage_of(const Statement& statement, const Schema& schema) {
  const Tokens tokens(statement.text, true);
  const Schema::Table* written = statement.writes_only_table ? schema.find(statement.table) : nullptr;
  Targets targets;
  if (written != nullptr && !statement.has_subquery && !statement.uses_session) {
    if (statement.inserts) targets = targets_of_insert(tokens, *written);
    if (statement.only_updates) targets = targets_of_update(tokens);
  }
  Usage usage;
  bool reads_all = tokens[0].is("table");
  for (size_t at = 0; at < tokens.size(); ++at) {
    const auto target = targets.find(at);
    if (tokens[at].kind != Token::Kind::placeholder) {
      if (target == targets.end() || target->second != target_mark) usage.read.insert(lower(tokens[at].name()));
    } else if (target == targets.end()) {
      usage.weighed.insert(tokens[at].name());
    } else {
      usage.stored.emplace(tokens[at].name(), target->second);
    }
    const bool is_star = tokens[at].is("*") && tokens[at + 1].is_any({"from", ",", "into"});
    reads_all = reads_all || is_star || tokens[at].is("natural");
  }
  if (!reads_all) return usage;
  for (const Schema::Table* table : schema.named_in(statement)) {
    for (const auto& column : table->columns) usage.read.insert(lower(column));
  }
  return usage;
}

}  // namespace locktest
