#include "search/limits.hpp"

#include "base/hash.hpp"

namespace locktest::search {
namespace {

bool is_locked_until_written(const Event& read, const Events& history) {
  if (!read.operation.statement->locks_rows()) return false;
  for (const Event* next = &read; next != history.data() + history.size(); ++next) {
    if (next->type != Event::Type::answered || next->operation.connection != read.operation.connection) continue;
    if (next->answers_sql() && next->operation.statement->effect == Statement::Effect::write) return true;
    if (!next->answer.in_transaction) break;
  }
  return false;
}

}  // namespace

MovingValues::MovingValues(Testbed& testbed, const CaseMaker& maker, const Path& path)
    : is_real_(testbed.program.application.has_value()) {
  Case of = maker.alike(path);
  of.draws.resize(2);
  of.earlier = maker.repeating(path, of.draws[0], 1);  // the first request may only make the row that later ones move
  const Trace trace = testbed.run(of, in_turn({0, 1}));
  statements_per_request_ = std::max<int64_t>(1, std::ssize(trace.steps) / 2);
  request_sleeps_ = std::any_of(trace.history.begin(), trace.history.end(), [](const Event& event) {
    return event.operation.kind == Operation::Kind::sleep ||
           (event.answers_sql() && event.operation.statement->words.contains("sleep"));
  });
  note_changes(testbed.changes(), testbed.schema());
  note_reads(trace.history);
  for (size_t known = 0; std::exchange(known, names_.size()) != names_.size();) {
    for (const Statement* each : path.statements) {
      if (!each->reads_table() && is_used_in(*each)) names_.insert(each->columns.begin(), each->columns.end());
    }
  }
}

void MovingValues::note_changes(const Copies::Changes& changes, const Schema& schema) {
  for (const auto& [index, rows] : changes) {
    const Schema::Table& table = schema.tables[index];
    std::set<std::string>& moved = columns_[lower(table.name)];
    int gained = 0;
    std::vector<Hash> sums(table.columns.size());
    for (const auto& [row, count] : rows) {
      gained += count;
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += mix(0, row[i].data) * static_cast<Hash>(count);
    }
    for (size_t i = 0; i < sums.size(); ++i) {
      if (gained == 0 && sums[i] != 0) moved.insert(lower(table.columns[i]));
    }
  }
}

// A read whose text differs between the users is about each one's own rows.
void MovingValues::note_reads(const Events& history) {
  std::map<std::string, const Answer*> first_users;
  for (const auto& event : history) {
    const Statement* statement = event.operation.statement;
    if (!event.answers_sql()) continue;
    if (!statement->reads_table() || (is_locked_until_written(event, history) && !statement->aggregates())) continue;
    if (event.worker == 0) first_users.emplace(event.operation.text, &event.answer);
    const auto before = first_users.find(event.operation.text);
    if (event.worker == 0 || (before == first_users.end() && !statement->inserts)) continue;
    const bool weighs = is_weighed_in(*statement);
    if (weighs) reads_.insert(statement);
    if (weighs || (before != first_users.end() && before->second->count != event.answer.count)) names_.insert("rows");
    for (const auto& field : event.answer.row) {
      const bool moved = before != first_users.end() && !contains(before->second->row, field);
      if (weighs || (moved && parse_number(field.second.data))) names_.insert(field.first);
    }
  }
}

// Whether the statement compares a moving value itself, so that its answer stays the same up to the edge.
bool MovingValues::is_weighed_in(const Statement& statement) const {
  const Tokens tokens(statement.text, true);
  const auto compares = [](const Token& token) { return token.is_any({"<", ">", "between", "having"}); };
  for (const auto& [table, columns] : columns_) {
    if (!statement.words.contains(table)) continue;
    if (statement.aggregates() && (statement.has_subquery || std::any_of(tokens.begin(), tokens.end(), compares))) {
      return true;
    }
    bool in_condition = false;
    for (size_t i = 0; i < tokens.size(); ++i) {
      in_condition = in_condition || tokens[i].is_any({"where", "on", "having"});
      const bool is_operand = tokens[i + 1].is_any({"<", ">", "=", "!", "+", "-", ")", "between"}) ||
                              tokens[tokens[i - 1].is(".") ? i - 3 : i - 1].is_any({"<", ">", "=", "("});
      const bool is_column = tokens[i].kind <= Token::Kind::quoted_name && columns.contains(lower(tokens[i].name()));
      if (is_column && (in_condition || is_operand)) return true;
    }
  }
  return false;
}

bool MovingValues::is_used_in(const Statement& statement) const {
  return std::any_of(statement.placeholders.begin(), statement.placeholders.end(),
                     [&](const Placeholder& each) { return names_.contains(each.name); });
}

bool MovingValues::decide(const Goal& goal) const {
  if (goal.guards.empty()) return is_real_ && any();
  return std::any_of(goal.guards.begin(), goal.guards.end(), [&](const Statement* guard) {
    // A write takes values from its request, but decides by itself only what it weighs.
    return reads_.contains(guard) || ((goal.refusal || !guard->locks_rows()) && is_used_in(*guard));
  });
}

}  // namespace locktest::search
