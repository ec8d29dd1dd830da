#include "check/deadlock.hpp"

#include "check/wording.hpp"

namespace locktest {
namespace {

// How much of the SQL that the server shows, which it may have cut off, a statement accounts for.
size_t likeness(const Statement& statement, const std::string& shown) {
  std::string sql;
  const Value any = Value::of(0);
  statement.render(sql, [&](size_t /*place*/) -> const Value& { return any; });
  const std::string own = shape_of(sql);
  const std::string other = shape_of(shown);
  const auto common =
      static_cast<size_t>(std::mismatch(own.begin(), own.end(), other.begin(), other.end()).first - own.begin());
  return common + (own == other ? 1 : 0);
}

// A column of a foreign key is often called after its table.
bool names(const Statement& statement, const std::string& table) {
  return statement.writes_only_table && !statement.has_subquery ? statement.table == table
                                                                : statement.words.contains(table);
}

}  // namespace

void explain_deadlock(std::vector<DeadlockMember>& circle, const SymptomChecker::Predecessors& predecessors,
                      const Schema& schema) {
  if (predecessors.empty()) return;
  std::vector<const SymptomChecker::Predecessors::value_type*> sites;
  for (const auto& member : circle) {
    // Of statements that look alike, the one with locks before it can be part of a circle.
    const auto rank = [&](const auto& site) {
      return std::tuple(likeness(*site.first, member.statement), site.second.size(), site.first->where.line);
    };
    sites.push_back(&*std::max_element(predecessors.begin(), predecessors.end(),
                                       [&](const auto& a, const auto& b) { return rank(a) < rank(b); }));
  }
  for (size_t i = 0; i < circle.size(); ++i) {
    DeadlockMember& member = circle[i];
    const Statement& waiter = *sites[i]->first;
    if (waiter.where.line > 0) member.where = waiter.where.text();
    if (waiter.table == lower(member.table)) member.missing_index = missing_index(waiter, schema);
    const auto& [holder, earlier] = *sites[(i + 1) % sites.size()];
    for (const bool directly : {true, false}) {
      for (const Statement* statement : earlier) {
        const TableSet locked = footprint_of(*statement, schema).locks;
        const bool takes = std::any_of(locked.begin(), locked.end(),
                                       [&](size_t table) { return schema.tables[table].name == member.table; });
        if (directly ? names(*statement, lower(member.table)) : takes) {
          member.takers.push_back(cite(*statement));
        }
      }
      if (member.takers.empty()) continue;
      member.through_foreign_key = !directly;
      break;
    }
    constexpr size_t most_takers = 2;
    member.takers.resize(std::min(member.takers.size(), most_takers));
    if (member.takers.empty()) member.takers.push_back(cite(*holder));
  }
}

}  // namespace locktest
