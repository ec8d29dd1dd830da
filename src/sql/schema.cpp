#include "sql/schema.hpp"

namespace locktest {
namespace {

using Effect = Statement::Effect;

class Tracer {
 public:
  explicit Tracer(const Schema& schema) : schema_(schema) {}

  // Through a view, a statement does to the view's tables what it does to the view.
  void add(const Statement& statement, Effect effect) {
    found.everything |= effect >= Effect::barrier || statement.is_dynamic;
    found.uses_session |= statement.uses_session;
    found.reads_clock |= statement.reads_clock;
    found.is_random |= statement.is_random;
    found.skips_locked |= statement.skips_locked;
    const bool writes_any = effect >= Effect::definition || statement.is_dynamic;
    for (size_t i = 0; i < schema_.tables.size(); ++i) {
      const std::string name = lower(schema_.tables[i].name);
      if (!writes_any && !statement.words.contains(name)) continue;
      found.reads.insert(i);
      if (effect == Effect::locking_read || effect == Effect::write) found.locks.insert(i);
      if (writes_any || (effect == Effect::write && (!statement.writes_only_table || statement.table == name))) {
        add_write(i, !statement.only_updates, statement.inserts || !statement.writes_only_table);
      }
    }
    for (const auto& code : schema_.code) {
      if (code.on_table.empty() && statement.words.contains(lower(code.name))) add_code(code, effect);
    }
  }

  Footprint found;

 private:
  void add_code(const Schema::Code& code, Effect of_caller) {
    const Effect effect = std::max(code.body.effect, std::min(of_caller, Effect::write));
    if (!seen_.emplace(&code, effect).second) return;
    if (code.statements > 1 && !contains(found.long_routines, code.name)) found.long_routines.push_back(code.name);
    add(code.body, effect);
  }

  void add_write(size_t index, bool reshapes, bool inserts) {
    if (!written_.emplace(index, reshapes, inserts).second) return;
    const Schema::Table& table = schema_.tables[index];
    lock(index);
    found.writes.insert(index);
    found.everything |= !table.transactional;
    if (reshapes) found.reshapes.insert(index);
    if (reshapes && inserts) found.numbers.insert(index);
    for (const auto& reference : table.references) lock(reference.parent);
    for (size_t child = 0; child < schema_.tables.size(); ++child) {
      for (const auto& reference : schema_.tables[child].references) {
        if (reference.parent != index) continue;
        lock(child);
        if (reference.cascades) add_write(child, true, false);
      }
    }
    for (const auto& code : schema_.code) {
      if (code.on_table == table.name) add_code(code, Effect::locking_read);
    }
  }

  void lock(size_t index) {
    found.reads.insert(index);
    found.locks.insert(index);
  }

  const Schema& schema_;
  std::set<std::pair<const Schema::Code*, Effect>> seen_;
  std::set<std::tuple<size_t, bool, bool>> written_;
};

}  // namespace

const Schema::Table* Schema::find(std::string_view name) const {
  for (const auto& table : tables) {
    if (lower(table.name) == lower(name)) return &table;
  }
  return nullptr;
}

std::vector<const Schema::Table*> Schema::named_in(const Statement& statement) const {
  std::vector<const Table*> named;
  for (const auto& table : tables) {
    if (statement.words.contains(lower(table.name))) named.push_back(&table);
  }
  return named;
}

Footprint footprint_of(const Statement& statement, const Schema& schema) {
  Tracer tracer(schema);
  tracer.add(statement, statement.effect);
  // It names something that is no table here: a sequence, a temporary table or a system view.
  const bool unplaced = statement.reads_table() && tracer.found.reads.empty();
  tracer.found.everything |= unplaced || schema.has_other_state;
  return std::move(tracer.found);
}

Names missing_index(const Statement& statement, const Schema& schema) {
  const Schema::Table* table = schema.find(statement.table);
  if (table == nullptr || statement.inserts || statement.words.contains("join")) return {};
  Names wanted;
  for (const auto& column : statement.filter) {
    const auto is_it = [&](const std::string& name) { return lower(name) == column; };
    if (std::any_of(table->columns.begin(), table->columns.end(), is_it) && !contains(wanted, column)) {
      wanted.push_back(column);
    }
  }
  for (const auto& key : table->keys) {
    const auto unused = std::find_if(key.columns.begin(), key.columns.end(),
                                     [&](const std::string& column) { return !contains(wanted, column); });
    const auto used = static_cast<size_t>(unused - key.columns.begin());
    if (used == wanted.size() || (key.unique && unused == key.columns.end())) return {};
  }
  return wanted;
}

}  // namespace locktest
