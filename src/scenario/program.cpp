#include "scenario/program.hpp"

#include "scenario/mentions.hpp"
#include "scenario/names.hpp"
#include "scenario/steps.hpp"
#include "sql/lexer.hpp"

namespace locktest {
namespace {

void refuse_engine_name(const Node::Entry& entry) {
  if (contains(engine_names, entry.key)) {
    entry.where.fail("':{}' is a name that locktest gives; choose another", entry.key);
  }
}

Variable read_variable(const Node::Entry& entry, NameResolver& names) {
  constexpr int64_t bound = 1'000'000'000'000'000'000;
  const Names shapes{"uniform", "zipf", "cycle"};
  const Node& node = *entry.value;
  refuse_engine_name(entry);
  if (!is_name(entry.key)) {
    entry.where.fail("':{}' could not stand in SQL; a name has letters, digits and '_'", entry.key);
  }
  node.allow_keys(node.find("cycle") != nullptr ? Names{"cycle", "each"} : shapes);
  const Node* each = node.find("each");
  if (node.entries.size() != (each == nullptr ? 1U : 2U)) {
    entry.where.fail("write a variable as {{uniform: [1, 10]}}, or with zipf or cycle");
  }

  const auto shape =
      std::find_if(shapes.begin(), shapes.end(), [&](const auto& key) { return node.find(key) != nullptr; });
  const Node& range = node.at(*shape);
  if (range.items.size() != 2) range.where.fail("'{}' takes a range, such as [1, 10]", *shape);
  Variable variable{entry.key, names.define(entry.key, entry.where),
                    static_cast<Variable::Shape>(shape - shapes.begin())};
  variable.low = names.integer_option(*range.items[0], "the start of the range", -bound, bound);
  variable.high = names.integer_option(*range.items[1], "the end of the range", variable.low, bound);
  if (each != nullptr) variable.each = names.integer_option(*each, "'each'", 1, bound);
  return variable;
}

void check_names(const Statement& statement, const Names& given, const Statement* observe, Program& program) {
  for (const auto& placeholder : statement.placeholders) {
    const std::string& name = placeholder.name;
    Names known = given;
    if (observe != nullptr) known.insert(known.end(), observe->columns.begin(), observe->columns.end());
    if (std::count(given.begin(), given.end(), name) > 1) {
      statement.where.fail("':{}' is both a parameter and an outcome; rename one", name);
    }
    if (std::count(known.begin(), known.end(), name) > 1) fail_ambiguous(statement.where, name);
    if (!contains(known, name) && (observe == nullptr || !observe->has_more_columns)) {
      statement.where.fail("':{}' has no value here{}", name, suggestion(name, known));
    }
    program.shaping_parameters.insert(name);
  }
}

// Setup knows the parameters. The checks also know the outcome counts, and invariants the observed columns.
void check_names_outside_steps(Program& program) {
  Names given = keys_of(program.parameters);
  given.emplace_back("users");
  for (const auto& part : program.setup) {
    for (const auto& [statement, condition] : *part) {
      check_names(statement, given, nullptr, program);
      if (condition) check_names(*condition, given, nullptr, program);
    }
  }
  given.emplace_back("failure");
  for (const auto& outcome : program.outcomes) given.push_back(outcome.name);
  const Statement* observe = program.observe ? &*program.observe : nullptr;
  if (observe != nullptr) check_names(*observe, given, nullptr, program);
  for (const auto& invariant : program.invariants) check_names(invariant.query, given, observe, program);
}

}  // namespace

Isolation parse_isolation(std::string_view text) {
  std::string name = lower(text);
  std::replace_if(
      name.begin(), name.end(), [](char letter) { return letter == ' ' || letter == '_'; }, '-');
  const auto* const found = std::find(isolation_names.begin(), isolation_names.end(), name);
  if (found != isolation_names.end()) return static_cast<Isolation>(found - isolation_names.begin());
  throw UsageError("'{}' is no isolation level{}", text,
                   suggestion(name, Names(isolation_names.begin(), isolation_names.end())));
}

void Program::for_each_statement(const std::function<void(const Statement&)>& visit) const {
  for (const auto& part : setup) {
    for (const auto& [statement, condition] : *part) {
      visit(statement);
      if (condition) visit(*condition);
    }
  }
  for (const auto& statement : step_statements) visit(statement);
  if (observe) visit(*observe);
  for (const auto& invariant : invariants) visit(invariant.query);
}

Program compile(const Scenario& scenario, const Strategy& strategy, const Fields& parameters) {
  Program program{.scenario = scenario.name,
                  .description = scenario.description,
                  .strategy = strategy.name,
                  .flawed = strategy.flawed,
                  .parameters = parameters,
                  .setup = {scenario.setup},
                  .observe = scenario.observe,
                  .invariants = scenario.invariants};
  NameResolver names(program);
  if (const Node* declared = scenario.document->find("parameters")) {
    for (const auto& entry : declared->entries) {
      refuse_engine_name(entry);
      names.define(entry.key, entry.where);
    }
  }
  for (const auto& entry : scenario.variables->map("'variables'")) {
    program.variables.push_back(read_variable(entry, names));
  }
  declare_outcomes(scenario, names);
  compile_steps(scenario, *strategy.steps, names, program);
  check_names_outside_steps(program);
  program.for_each_statement([&](const Statement& statement) { program.traits.reads_clock |= statement.reads_clock; });
  return program;
}

}  // namespace locktest
