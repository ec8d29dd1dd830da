#include "scenario/scenario.hpp"

#include "base/duration.hpp"
#include "base/files.hpp"
#include "sql/guard.hpp"
#include "sql/lexer.hpp"
#include "sql/script.hpp"

namespace locktest {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t sql_file_limit_mb = 1024;

const Node absent;

const Node& optional_node(const Node& map, std::string_view key) {
  const Node* node = map.find(key);
  return node == nullptr ? absent : *node;
}

Statement read_statement(const Node& node, SqlRole role) { return parse_statement(node.sql(), node.where, role); }

std::vector<Statement> read_setup_statements(const Node& node, const fs::path& folder) {
  if (!node.is_map()) return {read_statement(node, SqlRole::setup)};
  node.allow_keys({"file", "sql", "when"});
  const Node* file = node.find("file");
  if (file == nullptr) return {read_statement(node.at("sql"), SqlRole::setup)};
  if (node.find("sql") != nullptr) node.where.fail("give either 'file' or 'sql'");
  const fs::path path = folder / file->text("'file'");
  std::string script;
  try {
    script = read_text(path, sql_file_limit_mb);
  } catch (const UsageError& error) {
    file->where.fail("{}", error.what());
  }
  return parse_sql_file(script, path.string());
}

Setup read_setup(const Node& node, const fs::path& folder) {
  std::vector<SetupStatement> setup;
  const auto add = [&](const Node& entry) {
    std::optional<Statement> condition;
    if (const Node* when = entry.find("when")) condition = read_condition(*when);
    for (auto& statement : read_setup_statements(entry, folder)) setup.push_back({std::move(statement), condition});
  };
  if (node.is_map() || node.is_scalar()) add(node);
  for (const auto& item : node.items) add(*item);
  return std::make_shared<const std::vector<SetupStatement>>(std::move(setup));
}

std::optional<Statement> read_observe(const Node& map) {
  const Node* node = map.find("observe");
  if (node == nullptr) return std::nullopt;
  return read_statement(*node, SqlRole::check);
}

Fields read_values(const Node& node, std::string_view what) {
  Fields values;
  for (const auto& [name, where, value] : node.map(what)) {
    if (!is_name(name)) where.fail("':{}' could not stand in SQL; a name has letters, digits and '_'", name);
    if (value->kind == Node::Kind::null) {
      values.emplace_back(name, Value{});
    } else {
      const std::string& text = value->text(fmt::format("'{}'", name));
      values.emplace_back(name, value->quoted ? Value::of_text(text) : Value::guess(text));
    }
  }
  return values;
}

Body read_body(const Node& node, const fs::path& folder) {
  if (!node.is_map()) return {.steps = &node};
  node.allow_keys({"setup", "observe", "steps"});
  return {&node.at("steps"), read_setup(optional_node(node, "setup"), folder), read_observe(node)};
}

Strategy read_strategy(const Node::Entry& entry) {
  const Node& node = *entry.value;
  Strategy strategy{.name = entry.key, .where = entry.where, .steps = &node};
  if (contains(entry.key, ',')) {
    entry.where.fail("a strategy's name cannot hold a comma, which separates names in --strategy");
  }
  if (!node.is_map()) return strategy;
  node.allow_keys({"summary", "flawed", "steps"});
  strategy.steps = &node.at("steps");
  if (const Node* summary = node.find("summary")) strategy.summary = one_line(summary->text("'summary'"));
  if (const Node* flawed = node.find("flawed")) {
    const auto value = parse_switch(flawed->text("'flawed'"));
    if (!value) flawed->where.fail("'flawed' must be true or false");
    strategy.flawed = *value;
  }
  return strategy;
}

Invariant read_invariant(const Node& node) {
  if (!node.is_map()) node.where.fail("an invariant is a map of 'name' and either 'holds' or 'no-rows'");
  node.allow_keys({"name", "holds", "no-rows"});
  const Node* holds = node.find("holds");
  const Node* no_rows = node.find("no-rows");
  if ((holds == nullptr) == (no_rows == nullptr)) node.where.fail("an invariant needs either 'holds' or 'no-rows'");
  return {one_line(node.at("name").text("'name'")), no_rows != nullptr,
          no_rows != nullptr ? read_statement(*no_rows, SqlRole::check) : read_condition(*holds)};
}

}  // namespace

Statement read_condition(const Node& node) {
  std::string_view condition = trim(node.sql());
  while (condition.ends_with(';')) condition = trim(condition.substr(0, condition.size() - 1));
  return parse_statement(fmt::format("SELECT NOT NOT ({}\n)", condition), node.where, SqlRole::check);
}

Scenario parse_scenario(std::string text, const fs::path& file) {
  Scenario scenario{.name = file.stem().string(), .document = parse_document(std::move(text), file.string())};
  const Node& root = *scenario.document;
  if (!root.is_map()) root.where.fail("a scenario is a map with keys such as 'setup', 'strategies' and 'invariants'");
  root.allow_keys({"description", "parameters", "variables", "setup", "lock", "successes", "bodies", "strategies",
                   "observe", "invariants", "explore", "settings", "application", "before", "ignore"});
  const auto section = [&](std::string_view key) -> const Node& { return optional_node(root, key); };

  if (section("description").kind != Node::Kind::null) {
    scenario.description = one_line(section("description").text("'description'"));
  }
  scenario.parameters = read_values(section("parameters"), "'parameters'");
  scenario.explore_parameters = read_values(section("explore"), "'explore'");
  if (scenario.parameters.empty() && !scenario.explore_parameters.empty()) {
    section("explore").where.fail("'explore' gives smaller values to those under 'parameters', and there are none");
  }
  section("explore").allow_keys(keys_of(scenario.parameters));
  scenario.variables = &section("variables");
  scenario.lock = &section("lock");
  for (const auto& item : section("successes").list("'successes'")) {
    scenario.successes.push_back(item->text("an outcome"));
  }
  scenario.setup = read_setup(section("setup"), file.parent_path());
  scenario.schema = read_setup(optional_node(section("application"), "schema"), file.parent_path());
  scenario.folder = fs::absolute(file).parent_path();
  for (const auto& item : section("ignore").list("'ignore'")) {
    scenario.ignore.push_back(item->text("a table or column"));
  }
  for (const auto& entry : section("bodies").map("'bodies'")) {
    scenario.bodies[entry.key] = read_body(*entry.value, file.parent_path());
  }
  for (const auto& entry : section("strategies").map("'strategies'")) {
    scenario.strategies.push_back(read_strategy(entry));
  }
  scenario.observe = read_observe(root);
  for (const auto& item : section("invariants").list("'invariants'")) {
    scenario.invariants.push_back(read_invariant(*item));
  }
  return scenario;
}

void set_parameter(Fields& parameters, const std::string& name, const std::string& text) {
  const auto found =
      std::find_if(parameters.begin(), parameters.end(), [&](const auto& field) { return field.first == name; });
  if (found == parameters.end()) {
    throw UsageError("the scenario has no parameter '{}'{}", name, suggestion(name, keys_of(parameters)));
  }
  Value& value = found->second;
  if (value.type == Value::Type::boolean) {
    const auto on = parse_switch(text);
    if (!on) throw UsageError("the parameter '{}' is true or false, not '{}'", name, text);
    value = Value::of_switch(*on);
  } else if (value.type == Value::Type::text) {
    value.data = text;
  } else if (value.is_number() && !parse_number(text)) {
    try {
      parse_duration(text);  // a default of 0 may be a duration
    } catch (const UsageError&) {
      throw UsageError("the parameter '{}' takes a number or a duration, not '{}'", name, text);
    }
    value = Value::of_text(text);
  } else {
    value = Value::guess(text);
  }
}

}  // namespace locktest
