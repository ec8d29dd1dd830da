#include "scenario/bindings.hpp"

namespace locktest {

Bindings::Bindings(const Program& program, int64_t users)
    : program_(&program), entries_(program.slots.size()), users_(users) {
  reset();
}

void Bindings::reset() {
  for (auto& entry : entries_) entry.source = Source::none;
  give(users_slot, Value::of(users_));
  // The parameters have the slots that follow the engine's.
  Slot slot = engine_names.size();
  for (const auto& [name, value] : program_->parameters) give(slot++, value);
}

void Bindings::start(int64_t user, const Draws& draws) {
  reset();
  give(user_slot, Value::of(user));
  for (size_t i = 0; i < draws.variables.size(); ++i) give(program_->variables[i].slot, Value::of(draws.variables[i]));
}

void Bindings::give(Slot slot, Value value) {
  Entry& entry = entries_[slot];
  entry = {std::move(value), entry.source >= Source::column ? Source::ambiguous : Source::given};
}

void Bindings::give(std::string_view name, Value value) {
  if (const auto slot = program_->slots.find(name); slot != program_->slots.end()) give(slot->second, std::move(value));
}

void Bindings::take(const Statement& statement, const Names& columns, std::span<const Value> row) {
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto slot = program_->slots.find(columns[i]);
    if (slot == program_->slots.end()) continue;
    Entry& entry = entries_[slot->second];
    if (entry.source == Source::given && statement.words.contains("*") && !contains(statement.columns, columns[i])) {
      // A * brings every column along. Where both say the same, it does not matter which is meant.
      if (!row.empty() && row[i].data != entry.value.data) entry.source = Source::ambiguous_by_star;
    } else if (entry.source == Source::given || std::count(columns.begin(), columns.end(), columns[i]) > 1) {
      entry.source = Source::ambiguous;
    } else if (entry.source <= Source::column) {
      entry = {row.empty() ? Value{} : row[i], Source::column};
    }
  }
}

void Bindings::take_columns_of(const Bindings& earlier) {
  for (size_t slot = 0; slot < entries_.size(); ++slot) {
    if (earlier.entries_[slot].source == Source::column) entries_[slot] = earlier.entries_[slot];
  }
}

const Value& Bindings::get(Slot slot, const Location& where) const {
  const Entry& entry = entries_[slot];
  if (entry.source == Source::given || entry.source == Source::column) return entry.value;
  std::string name;
  Names known;
  for (const auto& [each_name, each_slot] : program_->slots) {
    if (each_slot == slot) name = each_name;
    if (entries_[each_slot].source != Source::none) known.push_back(each_name);
  }
  if (entry.source == Source::ambiguous) fail_ambiguous(where, name);
  if (entry.source == Source::ambiguous_by_star) {
    where.fail("':{0}' is ambiguous: a * selected a column '{0}' with another value; rename the parameter or variable",
               name);
  }
  where.fail("':{}' has no value: nothing before this read it{}", name, suggestion(name, known));
}

const Value& Bindings::get(std::string_view name, const Location& where) const {
  return get(program_->slots.find(name)->second, where);
}

void Bindings::render(const Statement& statement, std::string& sql) const {
  statement.render(sql, [&](size_t i) -> const Value& { return get(statement.placeholders[i].name, statement.where); });
}

std::string Bindings::render(const NameTemplate& name) const {
  std::string text = name.pieces[0];
  for (size_t i = 0; i < name.slots.size(); ++i) {
    text.append(get(name.slots[i], name.where).shown()).append(name.pieces[i + 1]);
  }
  return text;
}

}  // namespace locktest
