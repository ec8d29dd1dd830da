#include "scenario/names.hpp"

namespace locktest {
namespace {

// Calls `on_name` for each :name in plain text, and returns the text around them.
template <class Visitor>
Names cut_at_names(std::string_view text, Visitor on_name) {
  Names pieces(1);
  while (!text.empty()) {
    // The colon of JSON's "key":true starts no name.
    const bool follows_key = pieces.back().ends_with('"') &&
                             (text.starts_with(":true") || text.starts_with(":false") || text.starts_with(":null"));
    const size_t length = follows_key ? 0 : placeholder_length(text);
    if (length == 0) {
      pieces.back() += text[0];
    } else {
      on_name(Token{Token::Kind::placeholder, text.substr(0, length)}.name());
      pieces.emplace_back();
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return pieces;
}

}  // namespace

void fail_ambiguous(const Location& where, std::string_view name) {
  where.fail(
      "':{0}' is ambiguous: a column has the name of another value; give the column an alias, as in '{0} AS {0}_now'",
      name);
}

NameResolver::NameResolver(Program& program) : program_(program) {
  for (const auto name : engine_names) slot_of(std::string(name));
  known_.given = {"user", "users"};
  for (const auto name : standard_outcomes) {
    program_.outcomes.push_back({std::string(name), name == "success" ? OutcomeKind::success : OutcomeKind::technical,
                                 program_.outcomes.size() < index_of(Outcome::http_error)});
  }
}

Slot NameResolver::slot_of(const std::string& name) {
  return program_.slots.try_emplace(name, program_.slots.size()).first->second;
}

Slot NameResolver::define(const std::string& name, const Location& where) {
  if (!known_.given.insert(name).second && !contains(engine_names, name)) {
    where.fail("'{}' is both a parameter and a variable; rename one", name);
  }
  return slot_of(name);
}

void NameResolver::add_columns(const Statement& statement) {
  known_.columns.insert(statement.columns.begin(), statement.columns.end());
  known_.more_columns = known_.more_columns || statement.has_more_columns;
  if (statement.effect == Statement::Effect::write) known_.given.insert({"insert_id", "rows"});
}

Slot NameResolver::resolve(const std::string& name, const Location& where) {
  const bool given = known_.given.contains(name);
  const bool column = known_.columns.contains(name);
  if (known_.given_twice.contains(name)) where.fail("':{}' is both a parameter and an outcome; rename one", name);
  if (given && column) fail_ambiguous(where, name);
  if (!given && !column && outside_batch_ &&
      (outside_batch_->given.contains(name) || outside_batch_->columns.contains(name))) {
    where.fail("':{}' can differ among the requests of a batch; put it in the batch's key, or select it from :batch",
               name);
  }
  if (!given && !column && !known_.more_columns) {
    Names candidates(known_.given.begin(), known_.given.end());
    candidates.insert(candidates.end(), known_.columns.begin(), known_.columns.end());
    where.fail("':{}' has no value here{}", name, suggestion(name, candidates));
  }
  program_.shaping_parameters.insert(name);
  return slot_of(name);
}

NameTemplate NameResolver::name_template(const std::string& text, const Location& where) {
  NameTemplate result{.where = where};
  result.pieces = cut_at_names(text, [&](const std::string& name) { result.slots.push_back(resolve(name, where)); });
  return result;
}

NameTemplate NameResolver::environment_template(const std::string& text, const Location& where) {
  const Known in_steps = known_;
  leave_steps();
  for (const auto name : environment_names) known_.given.emplace(name);
  NameTemplate result = name_template(text, where);
  known_ = in_steps;
  return result;
}

void NameResolver::leave_steps() {
  known_ = {.given = {"users"}};
  for (const auto& [name, value] : program_.parameters) known_.given.insert(name);
}

void NameResolver::enter_checks() {
  known_.given.insert("failure");
  for (const auto& outcome : program_.outcomes) {
    if (!known_.given.insert(outcome.name).second) known_.given_twice.insert(outcome.name);
  }
}

void NameResolver::look_into_quotes(const Statement& statement) {
  for (const Token& token : Tokens(statement.text, true)) {
    if (token.kind != Token::Kind::string) continue;
    cut_at_names(token.text, [&](const std::string& name) {
      if (!known_.given.contains(name)) return;
      const std::string hint =
          fmt::format("{}: :{} stands inside quotes, so it is not filled in; CONCAT joins it to text",
                      statement.where.text(), name);
      if (!contains(program_.hints, hint)) program_.hints.push_back(hint);
    });
  }
}

void NameResolver::enter_batch(const NameTemplate& key) {
  outside_batch_ =
      std::exchange(known_, Known{.given = {"users", "batch", "batch_size"}, .more_columns = accepts_any_});
  for (const auto& [name, slot] : program_.slots) {
    if (contains(key.slots, slot) || find_field(program_.parameters, name) != nullptr) known_.given.insert(name);
  }
}

void NameResolver::leave_batch() { known_ = std::exchange(outside_batch_, std::nullopt).value_or(Known{}); }

std::string NameResolver::option_text(const Node& node, std::string_view what, bool shapes_the_request) {
  Names values;
  const Names pieces = cut_at_names(node.text(what), [&](const std::string& name) {
    const Value* value = find_field(program_.parameters, name);
    if (value == nullptr) {
      node.where.fail("{} takes parameters only, and ':{}' is none{}", what, name,
                      suggestion(name, keys_of(program_.parameters)));
    }
    if (shapes_the_request) program_.shaping_parameters.insert(name);
    values.push_back(value->shown());
  });
  std::string text = pieces[0];
  for (size_t i = 0; i < values.size(); ++i) text += values[i] + pieces[i + 1];
  return text;
}

int64_t NameResolver::integer_option(const Node& node, std::string_view what, int64_t low, int64_t high) {
  return option(node, what, [&](const std::string& text) { return parse_bounded(text, low, high); });
}

Outcome NameResolver::outcome(const std::string& name, const Location& where, OutcomeKind kind) {
  auto& outcomes = program_.outcomes;
  if (const auto known = program_.find_outcome(name)) return *known;
  if (!is_name(name) || name == "failure") {
    where.fail("'{}' cannot name an outcome, which is one word such as sold_out; steps go in a list", name);
  }
  outcomes.push_back({name, kind});
  return static_cast<Outcome>(outcomes.size() - 1);
}

}  // namespace locktest
