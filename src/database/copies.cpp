#include "database/copies.hpp"

#include "sql/outline.hpp"

namespace locktest {
namespace {

using mysql::quote_name;

// Up to this size, making a table anew costs about as much as mending it.
constexpr int64_t small_table = 1000;
constexpr size_t most_listed_rows = 10'000;  // in one statement

// The rows must go back as they are: also with an id of 0 or a zero date, and in the hour that summer time repeats.
constexpr std::string_view session =
    "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', foreign_key_checks = 0, lock_wait_timeout = 60, "
    "time_zone = '+00:00', sql_safe_updates = 0, @locktest_restoring = 1";

std::string list_of(const Names& columns, std::string_view pattern = "{0}", std::string_view separator = ", ") {
  Names parts;
  for (const auto& column : columns) parts.push_back(fmt::format(fmt::runtime(pattern), quote_name(column)));
  return join(parts, separator);
}

}  // namespace

Copies::Copies(mysql::Server& server, const Schema& schema, TableSet tracked)
    : connection_(server.connect()), schema_(schema), tracked_(std::move(tracked)) {
  connection_->run(session);
  server.count_on_one_thread(*connection_);
  forget();
}

void Copies::forget() {
  current_.clear();
  for (const size_t table : tracked_) damaged_[table] = Damage::reshaped;
  guard_triggers();
}

// No session can turn triggers off, so each is made again with a condition around its body.
void Copies::guard_triggers() {
  for (const auto& code : schema_.code) {
    if (code.on_table.empty()) continue;
    const mysql::Reply shown = connection_->run("SHOW CREATE TRIGGER " + quote_name(code.name));
    const std::string& sql = shown.at(0, 2).data;
    const Tokens tokens(sql, true);
    if (sql.find("@locktest_restoring") != std::string::npos) continue;
    const auto offset = [&](size_t token) { return static_cast<size_t>(tokens[token].text.data() - sql.data()); };
    const size_t object = offset(defined_object(tokens, 0));
    const size_t body = offset(outline_of(tokens).body);
    const Token& last = tokens[tokens.size() - 1];
    connection_->run("DROP TRIGGER " + quote_name(code.name));
    connection_->run("SET sql_mode = " + mysql::quote_text(shown.at(0, 1).data));
    connection_->run(fmt::format("CREATE {} IF @locktest_restoring IS NULL THEN {}; END IF",
                                 sql.substr(object, body - object),
                                 sql.substr(body, offset(tokens.size() - 1) + last.text.size() - body)));
    connection_->run(session);
  }
}

void Copies::note(const Event& event) {
  const Footprint* footprint = event.operation.footprint;
  if (!event.answers_sql() || footprint == nullptr) return;
  const Statement& statement = *event.operation.statement;
  const bool found_nothing = event.answer.count == 0 && event.answer.error == 0;
  if (found_nothing || statement.has_subquery || !statement.inserts) {
    const bool by_key = !found_nothing && missing_index(statement, schema_).empty() && !statement.filter.empty();
    if (!by_key) searched_.insert(footprint->locks.begin(), footprint->locks.end());
  }
  if (found_nothing && statement.writes_only_table && !statement.inserts && schema_.code.empty()) return;
  for (const size_t table : footprint->writes) {
    const bool appends = statement.inserts && statement.writes_only_table && !statement.words.contains("replace");
    const Damage damage = !footprint->reshapes.contains(table) ? Damage::updated
                          : appends                            ? Damage::appended
                                                               : Damage::reshaped;
    damaged_[table] = std::max(damaged_[table], damage);
  }
}

// information_schema caches this number on MySQL.
int64_t Copies::next_id(const Schema::Table& table) {
  if (table.counter.empty()) return 0;
  const std::string& definition = connection_->run("SHOW CREATE TABLE " + quote_name(table.name)).at(0, 1).data;
  constexpr std::string_view label = " AUTO_INCREMENT=";
  const size_t at = definition.find(label, definition.find("\n)"));
  if (at == std::string::npos) return 1;
  return parse_integer(split_once(definition.substr(at + label.size()), ' ').first).value_or(1);
}

std::shared_ptr<const Copies::Copy> Copies::copy(const Schema::Table& table) {
  const mysql::Reply& size =
      connection_->run(fmt::format("SELECT COUNT(*), MAX({}) FROM {}",
                                   table.counter.empty() ? "0" : quote_name(table.counter), quote_name(table.name)));
  Copy made{.rows = size.integer(0, 0), .highest_id = size.integer(0, 1)};
  made.next_id = next_id(table);
  if (made.rows > 0) {
    made.name = fmt::format("locktest_copy_{}", ++copies_made_);
    // Some servers insist on a primary key, or would add one.
    connection_->run(
        fmt::format("CREATE TEMPORARY TABLE {} (locktest_row BIGINT AUTO_INCREMENT PRIMARY KEY) SELECT {} FROM {}",
                    made.name, list_of(table.columns), quote_name(table.name)));
  }
  return std::make_shared<const Copy>(made);
}

Copies::State Copies::take() {
  for (const auto& [table, damage] : std::exchange(damaged_, {})) {
    if (tracked_.contains(table)) current_[table] = copy(schema_.tables[table]);
  }
  return current_;
}

RowIndex::Difference Copies::difference_from(const Copy& copy, const Schema::Table& table) {
  if (indexes_.contains(&table) && indexes_.at(&table).copy() != copy.name) indexes_.erase(&table);
  return indexes_.try_emplace(&table, *connection_, table, copy.name).first->second.difference();
}

// Puts back the values of changed rows. False if index entries have moved, whose old records would stay lockable.
bool Copies::mend(const Schema::Table& table, const Copy& copy, Damage damage) {
  const auto primary =
      std::find_if(table.keys.begin(), table.keys.end(), [](const auto& key) { return key.name == "PRIMARY"; });
  if (primary == table.keys.end() || copy.rows == 0) return false;
  const std::string name = quote_name(table.name);
  if (damage == Damage::appended) {
    if (table.counter.empty()) return false;
    connection_->run(fmt::format("DELETE FROM {} WHERE {} > {}", name, quote_name(table.counter), copy.highest_id));
    if (connection_->run("SELECT COUNT(*) FROM " + name).integer() != copy.rows) return false;
    connection_->run(fmt::format("ALTER TABLE {} AUTO_INCREMENT = {}", name, copy.next_id));
  }
  const Names changed = difference_from(copy, table).missing;
  if (changed.empty()) return true;
  if (changed.size() > most_listed_rows) return false;
  Names indexed = table.columns;
  std::erase_if(indexed, [&](const std::string& column) {
    return std::none_of(table.keys.begin(), table.keys.end(),
                        [&](const auto& key) { return contains(key.columns, lower(column)); });
  });
  const std::string same_row = list_of(primary->columns, "t.{0} = c.{0}", " AND ");
  const std::string_view equal = "t.{0} <=> c.{0} AND CAST(t.{0} AS BINARY) <=> CAST(c.{0} AS BINARY)";
  // The count falls short if a row has another key than it had.
  const std::string sql =
      fmt::format("UPDATE {} c STRAIGHT_JOIN {} t ON {} SET {} WHERE c.locktest_row IN ({}) AND {}", copy.name, name,
                  same_row, list_of(table.columns, "t.{0} = c.{0}"), join(changed), list_of(indexed, equal, " AND "));
  return connection_->run(sql).count == changed.size();
}

// A row that is rolled back leaves only its id used up, twenty times sooner than ALTER TABLE. The table must be empty.
bool Copies::use_up_id(const Schema::Table& table, int64_t id) {
  if (!table.transactional) return false;
  connection_->run("BEGIN");
  const bool inserted = connection_
                            ->attempt(fmt::format("INSERT IGNORE INTO {} ({}) VALUES ({})", quote_name(table.name),
                                                  quote_name(table.counter), id))
                            .count == 1;
  connection_->run("ROLLBACK");
  return inserted;
}

void Copies::rebuild(const Schema::Table& table, const Copy& copy) {
  const std::string name = quote_name(table.name);
  connection_->run("TRUNCATE " + name);
  const bool has_next_id = copy.next_id <= copy.highest_id + 1 || use_up_id(table, copy.next_id - 1);
  if (copy.rows > 0) {
    connection_->run(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", name, list_of(table.columns), copy.name));
  }
  if (!has_next_id) connection_->run(fmt::format("ALTER TABLE {} AUTO_INCREMENT = {}", name, copy.next_id));
}

void Copies::restore(const State& state) {
  for (const auto& [index, copy] : state) {
    const Damage damage = !current_.contains(index) ? Damage::reshaped : damaged_[index];
    if (!tracked_.contains(index) || (damage == Damage::none && current_[index] == copy)) continue;
    const Schema::Table& table = schema_.tables[index];
    const Copy* held = current_.contains(index) ? current_[index].get() : nullptr;
    const bool same_shape = held != nullptr && held->rows == copy->rows && held->next_id == copy->next_id;
    const bool may_keep_deleted = !exact_ && copy->rows > small_table && !searched_.contains(index);
    const bool mendable = same_shape && (damage <= Damage::updated || (damage == Damage::appended && may_keep_deleted));
    if (!mendable || !mend(table, *copy, damage)) rebuild(table, *copy);
  }
  current_ = state;
  damaged_.clear();
}

void Copies::become_exact() {
  if (std::exchange(exact_, true)) return;
  for (const auto& [table, copy] : current_) {
    if (copy->rows > small_table) damaged_[table] = Damage::reshaped;
  }
}

void Copies::separate_ids() {
  for (const size_t index : tracked_) {
    const Schema::Table& table = schema_.tables[index];
    if (!is_one_of(table.counter_type, {"int", "bigint"})) continue;
    const int64_t natural = next_id(table);
    if (natural >= first_separate_id) continue;
    natural_ids_[index] = natural;
    connection_->run(fmt::format("ALTER TABLE {} AUTO_INCREMENT = {}", quote_name(table.name),
                                 first_separate_id + static_cast<int64_t>(index) * separate_ids_per_table));
  }
}

Copies::State Copies::with_natural_ids(State state) const {
  for (const auto& [index, id] : natural_ids_) {
    if (!state.contains(index)) continue;
    Copy changed = *state[index];
    changed.next_id = id;
    state[index] = std::make_shared<const Copy>(changed);
  }
  return state;
}

void Copies::skip_an_id(const TableSet& tables) {
  for (const size_t index : tables) {
    const Schema::Table& table = schema_.tables[index];
    if (table.counter.empty()) continue;
    connection_->run(fmt::format("ALTER TABLE {} AUTO_INCREMENT = {}", quote_name(table.name), next_id(table) + 1));
    damaged_[index] = Damage::reshaped;
  }
}

Copies::Changes Copies::changes() {
  Changes changes;
  for (const auto& [index, damage] : damaged_) {
    if (damage == Damage::none || !tracked_.contains(index) || !current_.contains(index)) continue;
    const Schema::Table& table = schema_.tables[index];
    const Copy& copy = *current_[index];
    auto [added, missing] = difference_from(copy, table);
    std::map<Names, std::pair<Row, int>> counts;
    const auto count = [&counts](std::span<const Value> row, int sign) {
      Names texts;
      for (const Value& value : row) texts.push_back(value.is_null() ? "" : "=" + value.data);
      counts.try_emplace(texts, Row(row.begin(), row.end()), 0).first->second.second += sign;
    };
    for (const Row& row : added) count(row, 1);
    for (size_t at = 0; at < missing.size(); at += most_listed_rows) {
      const auto some = std::span(missing).subspan(at, std::min(most_listed_rows, missing.size() - at));
      connection_->run(fmt::format("SELECT {} FROM {} WHERE locktest_row IN ({})", list_of(table.columns), copy.name,
                                   join(Names(some.begin(), some.end()))),
                       [&](std::span<const Value> row) { count(row, -1); });
    }
    for (auto& [texts, change] : counts) {
      if (change.second != 0) changes[index].push_back(std::move(change));
    }
  }
  return changes;
}

}  // namespace locktest
