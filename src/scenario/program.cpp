#include "scenario/program.hpp"

#include "scenario/calls.hpp"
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

void resolve_all(const Statement& statement, NameResolver& names) {
  for (const auto& placeholder : statement.placeholders) names.resolve(placeholder.name, statement.where);
}

void resolve_setup(const Setup& setup, NameResolver& names, Program& program) {
  for (const auto& [statement, condition] : *setup) {
    for (const Statement* each : {&statement, condition ? &*condition : &statement}) {
      resolve_all(*each, names);
      for (const auto& placeholder : each->placeholders) program.traits.sized_by_users |= placeholder.name == "users";
    }
    if (statement.sets_isolation) {
      statement.where.fail(
          "this reaches only the setup's own connection; for the requests write 'settings: {{isolation: ...}}'");
    }
  }
}

// Setup knows the parameters. The checks also know the outcome counts, and invariants the observed columns.
void resolve_outside_steps(NameResolver& names, Program& program) {
  names.leave_steps();
  if (program.application) resolve_setup(program.application->schema, names, program);
  for (const auto& part : program.setup) {
    resolve_setup(part, names, program);
    for (const auto& entry : *part) {
      if (!program.application ||
          !Tokens(entry.statement.text.substr(0, 200), true)[0].is_any({"create", "alter", "drop"})) {
        continue;
      }
      entry.statement.where.fail(
          "'setup' runs again before each run of a real application; put this under its 'schema'");
    }
  }
  names.enter_checks();
  if (program.observe) {
    resolve_all(*program.observe, names);
    names.add_columns(*program.observe);
  }
  for (const auto& invariant : program.invariants) resolve_all(invariant.query, names);
}

// A user variable lives on one connection, and the setup has its own.
void refuse_setup_variables(const Program& program) {
  std::set<std::string> only_in_setup;
  for (const auto& part : program.setup) {
    for (const auto& entry : *part) {
      only_in_setup.insert(entry.statement.variables_set.begin(), entry.statement.variables_set.end());
    }
  }
  const auto check = [&](const Statement& statement) {
    for (const auto& name : statement.variables_set) only_in_setup.erase(name);
    for (const auto& name : statement.variables_read) {
      if (!only_in_setup.contains(name)) continue;
      statement.where.fail("@{0} is set in the setup, and is NULL on every other connection; make it a parameter, :{0}",
                           name);
    }
  };
  std::for_each(program.step_statements.begin(), program.step_statements.end(), check);
  if (program.observe) check(*program.observe);
  for (const auto& invariant : program.invariants) check(invariant.query);
}

}  // namespace

std::optional<Outcome> Program::find_outcome(std::string_view name) const {
  const auto found =
      std::find_if(outcomes.begin(), outcomes.end(), [&](const auto& type) { return type.name == name; });
  return found == outcomes.end() ? std::nullopt : std::optional(static_cast<Outcome>(found - outcomes.begin()));
}

void Program::for_each_statement(const std::function<void(const Statement&)>& visit) const {
  std::vector<Setup> parts = setup;
  if (application) parts.push_back(application->schema);
  for (const auto& part : parts) {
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
                  .invariants = scenario.invariants,
                  .ignore = scenario.ignore};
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
  if (const Node* application = scenario.document->find("application")) {
    program.application = read_application(*application, names);
    program.application->folder = scenario.folder;
    program.application->schema = scenario.schema;
  }
  compile_steps(scenario, *strategy.steps, names, program);
  resolve_outside_steps(names, program);
  refuse_setup_variables(program);
  program.for_each_statement([&](const Statement& statement) { program.traits.reads_clock |= statement.reads_clock; });
  return program;
}

}  // namespace locktest
