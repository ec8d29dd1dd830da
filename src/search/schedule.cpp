#include "search/schedule.hpp"

#include <fmt/ranges.h>

#include <map>

namespace locktest::search {
namespace {

constexpr int64_t most_earlier_requests = 1'000'000;

// A variable, or the branch of a one-of.
struct Column {
  std::string name;
  std::vector<int64_t> Draws::*list;
  std::vector<std::vector<int64_t>> Earlier::*earlier;
  size_t index;
  int64_t low;
  int64_t high;

  [[nodiscard]] int64_t parse(const std::string& text) const {
    const auto value = parse_integer(text);
    if (!value || *value < low || *value > high) {
      throw UsageError("it no longer fits: '{}' now runs from {} to {}", name, low, high);
    }
    return *value;
  }
};

std::vector<Column> columns_of(const Program& program) {
  std::vector<Column> columns;
  for (size_t i = 0; i < program.variables.size(); ++i) {
    const Variable& variable = program.variables[i];
    columns.push_back({variable.name, &Draws::variables, &Earlier::variables, i, variable.low, variable.high});
  }
  for (size_t i = 0; i < program.choices.size(); ++i) {
    columns.push_back({fmt::format("one-of-{}", i + 1), &Draws::branches, &Earlier::branches, i, 0,
                       std::ssize(program.choices[i]) - 1});
  }
  return columns;
}

Steps parse_steps(const std::string& text) {
  Steps steps;
  for (const auto& turn : text.empty() ? Names() : split(text, '.')) {
    if (turn.size() < 2 || turn[0] < '1' || turn[0] > '0' + most_users) {
      throw UsageError("'{}' is not a user and its steps", turn);
    }
    for (const char letter : turn.substr(1)) {
      if (describe(static_cast<Operation::Kind>(letter)).empty()) throw UsageError("'{}' stands for no step", letter);
      steps.push_back({turn[0] - '1', static_cast<Operation::Kind>(letter)});
    }
  }
  return steps;
}

void read_conditions(std::map<std::string, Names>& given, Case& of) {
  if (const auto requests = given.extract("earlier-requests")) {
    of.earlier.requests = parse_bounded(requests.mapped()[0], 0, most_earlier_requests);
  }
  if (const auto seeds = given.extract("rand-seed")) {
    for (size_t user = 0; user < seeds.mapped().size(); ++user) {
      of.draws[user].rand_seed = parse_bounded(seeds.mapped()[user], 0, INT64_MAX);
    }
  }
  for (size_t i = 0; i < fault_names.size(); ++i) {
    if (const auto user = given.extract(std::string(fault_names[i]))) {
      of.fault = static_cast<Fault>(i);
      of.struck_user = static_cast<int>(parse_bounded(user.mapped()[0], 1, std::ssize(of.draws))) - 1;
    }
  }
}

}  // namespace

std::string to_text(const Schedule& schedule, const Program& program) {
  std::string text;
  int last = -1;
  for (const auto& [user, kind] : schedule.steps) {
    if (user != last) text += fmt::format("{}{}", last < 0 ? "" : ".", user + 1);
    last = user;
    text += static_cast<char>(kind);
  }
  const auto& [all_draws, earlier, fault, struck_user] = schedule.of;
  const auto add = [&, &all_draws = all_draws](const std::string& name, const auto& value_of) {
    Names values;
    for (const auto& draws : all_draws) values.push_back(std::to_string(value_of(draws)));
    text += fmt::format("/{}={}", name, join(values, ","));
  };
  std::string before = earlier.requests > 0 ? fmt::format("/earlier-requests={}", earlier.requests) : "";
  for (const auto& column : columns_of(program)) {
    add(column.name, [&](const Draws& draws) { return (draws.*column.list)[column.index]; });
    const auto& given = earlier.*column.earlier;
    if (earlier.requests > 0 && column.index < given.size() && !given[column.index].empty()) {
      before += fmt::format("/earlier.{}={}", column.name, fmt::join(given[column.index], ","));
    }
  }
  if (all_draws[0].rand_seed != 0) add("rand-seed", [](const Draws& draws) { return draws.rand_seed; });
  return text + before + (fault ? fmt::format("/{}={}", fault_names[index_of(*fault)], struck_user + 1) : "");
}

Schedule parse_schedule(const std::string& text, const Program& program) try {
  const Names parts = split(text, '/');
  Schedule schedule{parse_steps(parts[0])};
  std::map<std::string, Names> given;
  size_t users = 1;
  for (const auto& step : schedule.steps) users = std::max(users, static_cast<size_t>(step.user) + 1);
  for (size_t i = 1; i < parts.size(); ++i) {
    const auto [name, values] = split_once(parts[i], '=');
    given[name] = split(values.value_or(""), ',');
    if (!name.starts_with("earlier")) users = std::max(users, given[name].size());
  }
  if (users > most_users) throw UsageError("it has more than {} users", most_users);

  Case& of = schedule.of;
  of.draws.resize(users);
  for (const auto& column : columns_of(program)) {
    const auto values = given.extract(column.name);
    if (values.empty() || values.mapped().size() != users) {
      throw UsageError("it no longer fits: it has no '{}' for each user", column.name);
    }
    for (size_t user = 0; user < users; ++user) {
      (of.draws[user].*column.list).push_back(column.parse(values.mapped()[user]));
    }
    const auto earlier = given.extract("earlier." + column.name);
    auto& in_turn = (of.earlier.*column.earlier).emplace_back();
    for (const auto& value : earlier ? earlier.mapped() : Names()) in_turn.push_back(column.parse(value));
  }
  read_conditions(given, of);
  if (!given.empty()) throw UsageError("it no longer fits: the scenario has no '{}'", given.begin()->first);
  return schedule;
} catch (const UsageError& error) {
  throw UsageError("--schedule: {}", error.what());
}

}  // namespace locktest::search
