#include "search/relevance.hpp"

#include "sql/usage.hpp"

namespace locktest::search {
namespace {

bool intersect(const TableSet& first, const TableSet& second) {
  return std::find_first_of(first.begin(), first.end(), second.begin(), second.end()) != first.end();
}

Usage usage_by_all(const Program& program, const Schema& schema) {
  Usage all;
  const auto add = [&](const Statement& statement) {
    Usage usage = usage_of(statement, schema);
    all.stored.merge(usage.stored);
    all.weighed.merge(usage.weighed);
    all.read.merge(usage.read);
  };
  std::for_each(program.step_statements.begin(), program.step_statements.end(), add);
  if (program.observe) add(*program.observe);
  for (const auto& invariant : program.invariants) add(invariant.query);
  for (const auto& code : schema.code) add(code.body);
  for (const auto& table : schema.tables) {
    for (const auto& key : table.keys) all.read.insert(key.columns.begin(), key.columns.end());
    if (!table.has_generated_columns) continue;
    for (const auto& column : table.columns) all.read.insert(lower(column));
  }
  return all;
}

}  // namespace

std::set<size_t> payload_variables(const Program& program, const std::vector<Path>& paths, const Schema& schema) {
  std::set<size_t> payload;
  if (program.application) return payload;
  const Usage usage = usage_by_all(program, schema);
  for (size_t i = 0; i < program.variables.size(); ++i) {
    const Variable& variable = program.variables[i];
    const auto [first, end] = usage.stored.equal_range(variable.name);
    const bool is_read = std::any_of(first, end, [&](const auto& each) { return usage.read.contains(each.second); });
    const bool names_something = std::any_of(
        paths.begin(), paths.end(), [&](const Path& path) { return path.slots_outside_sql.contains(variable.slot); });
    if (!is_read && !names_something && !usage.weighed.contains(variable.name)) payload.insert(i);
  }
  return payload;
}

StartFilter::StartFilter(const Program& program, const std::vector<Path>& paths, Footprints& footprints) {
  for (const Path& path : paths) {
    Footprint& reach = reach_[&path] = {.everything = program.application || program.traits.sized_by_users};
    for (const Statement* statement : path.statements) {
      const Footprint& footprint = footprints.of(*statement);
      reach.reads.insert(footprint.reads.begin(), footprint.reads.end());
      reach.writes.insert(footprint.writes.begin(), footprint.writes.end());
      reach.everything |= footprint.everything;
    }
  }
  for (const auto& invariant : program.invariants) {
    TableSet& tables = checked_together_.emplace_back(footprints.of(invariant.query).reads);
    for (const auto& placeholder : invariant.query.placeholders) {
      if (find_field(program.parameters, placeholder.name) != nullptr) continue;
      // An observed column can come from any table, and every request moves the counts.
      for (size_t i = 0; i < footprints.schema().tables.size(); ++i) tables.insert(i);
    }
  }
}

bool StartFilter::matters(const Path& earlier, const std::vector<const Path*>& team) const {
  const Footprint& before = reach_.at(&earlier);
  return std::any_of(team.begin(), team.end(), [&](const Path* path) {
    const Footprint& racer = reach_.at(path);
    const auto joins_both = [&](const TableSet& tables) {
      return intersect(tables, before.writes) && intersect(tables, racer.writes);
    };
    return before.everything || racer.everything || intersect(before.writes, racer.reads) ||
           std::any_of(checked_together_.begin(), checked_together_.end(), joins_both);
  });
}

}  // namespace locktest::search
