#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/value.hpp"
#include "scenario/document.hpp"
#include "sql/statement.hpp"

namespace locktest {

struct SetupStatement {
  Statement statement;
  std::optional<Statement> condition;
};

// Shared, since a dump can be large and every run of a sweep refers to it.
using Setup = std::shared_ptr<const std::vector<SetupStatement>>;

struct Body {
  const Node* steps = nullptr;
  Setup setup;
  std::optional<Statement> observe;
};

struct Strategy {
  std::string name;
  std::string summary;
  bool flawed = false;
  Location where;
  const Node* steps = nullptr;
};

struct Invariant {
  std::string name;
  bool wants_no_rows = false;  // else the query gives 1, 0 or NULL
  Statement query;
};

// A scenario file as written. Steps stay YAML until compile() knows the parameters.
struct Scenario {
  std::string name;
  std::string description;
  NodePtr document;  // owns the nodes below
  Fields parameters;
  Fields explore_parameters;
  const Node* variables = nullptr;
  const Node* lock = nullptr;
  Names successes;
  Setup setup;
  Setup schema;  // of a real application
  std::filesystem::path folder;
  Names ignore;
  std::map<std::string, Body> bodies;
  std::vector<Strategy> strategies;
  std::optional<Statement> observe;
  std::vector<Invariant> invariants;
};

// Turns an SQL condition into a query that gives 1, 0 or NULL.
Statement read_condition(const Node& node);

// `file` names the text in errors, and SQL files are found beside it. Throws UsageError.
Scenario parse_scenario(std::string text, const std::filesystem::path& file);

// Gives a parameter a value typed on the command line, of the type that its default has. Throws UsageError.
void set_parameter(Fields& parameters, const std::string& name, const std::string& text);

}  // namespace locktest
