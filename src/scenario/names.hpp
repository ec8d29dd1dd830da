#pragma once

#include <optional>
#include <set>
#include <string>

#include "scenario/program.hpp"
#include "sql/lexer.hpp"

namespace locktest {

// Decides, while a strategy is compiled, what each :name and each outcome stands for.
class NameResolver {
 public:
  explicit NameResolver(Program& program);

  // A parameter, a variable, or a value that the engine gives from here on.
  Slot define(const std::string& name, const Location& where);
  void add_columns(const Statement& statement);
  Slot resolve(const std::string& name, const Location& where);
  NameTemplate name_template(const std::string& text, const Location& where);

  // The value of a variable of the application's environment.
  NameTemplate environment_template(const std::string& text, const Location& where);

  // From here on, any name has a value. For steps that are read but not run.
  void accept_any() { known_.more_columns = accepts_any_ = true; }
  // Only the parameters and :users remain; the checks then get the count of each outcome.
  void leave_steps();
  void enter_checks();

  // Notes a :name in quotes, where it stays as it is.
  void look_into_quotes(const Statement& statement);

  // Within a batch, only what all its requests share can be named.
  void enter_batch(const NameTemplate& key);
  void leave_batch();

  // An option's text with the parameters filled in.
  std::string option_text(const Node& node, std::string_view what, bool shapes_the_request = true);

  // Parses an option, and gives any error the option's place.
  template <class Parser>
  auto option(const Node& node, std::string_view what, Parser parse, bool shapes_the_request = true) {
    const std::string text = option_text(node, what, shapes_the_request);
    try {
      return parse(text);
    } catch (const UsageError& error) {
      node.where.fail("{}: {}", what, error.what());
    }
  }

  int64_t integer_option(const Node& node, std::string_view what, int64_t low, int64_t high);

  // Finds the outcome, or adds it with that kind.
  Outcome outcome(const std::string& name, const Location& where, OutcomeKind kind = OutcomeKind::refusal);

 private:
  struct Known {
    std::set<std::string> given;
    std::set<std::string> columns;
    std::set<std::string> given_twice;
    bool more_columns = false;
  };

  Slot slot_of(const std::string& name);

  Program& program_;
  Known known_;
  bool accepts_any_ = false;
  std::optional<Known> outside_batch_;
};

}  // namespace locktest
