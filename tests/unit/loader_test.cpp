#include <boost/algorithm/string/replace.hpp>

#include "base/random.hpp"
#include "scenario/catalogue.hpp"
#include "scenario/draws.hpp"
#include "support/command.hpp"

namespace locktest::test {
namespace {

Program load(const std::string& yaml) {
  write_file("s.yaml", yaml);
  const Scenario scenario = load_scenario((scratch() / "s.yaml").string());
  return compile(scenario, default_strategy(scenario), scenario.parameters);
}

std::string problem(const std::string& yaml) {
  return refusal([&] { load(yaml); });
}

// The steps start on line 3.
std::string scenario_of(const std::string& steps, const std::string& rest = "") {
  return "strategies:\n  mine:\n" + steps + "\n" + rest;
}

Names sql_of(const Program& program) {
  Names texts;
  program.for_each_statement([&](const Statement& statement) { texts.push_back(statement.text); });
  return texts;
}

TEST_CASE("a wrong file is refused with its line, its cause and the near name") {
  const std::vector<std::pair<std::string, std::string>> files{
      {scenario_of("  - DO 1", "invariant: []"), "s.yaml:4: unknown key 'invariant'; did you mean 'invariants'?"},
      {scenario_of("  - DO 1", "setup: []\nsetup: []"), "s.yaml:5: the key 'setup' is repeated"},
      {scenario_of("  - transation: [DO 1]"), "s.yaml:3: unknown key 'transation'; did you mean 'transaction'?"},
      {scenario_of("  - SELECT 1 AS stock\n  - DO :stok"),
       "s.yaml:4: ':stok' has no value here; did you mean 'stock'?"},
      {scenario_of("  - run: plan", "bodies: {plain: [DO 1]}"),
       "s.yaml:3: there is no body 'plan'; did you mean 'plain'?"},
      {scenario_of("  - run: a", "bodies: {a: [run: b], b: [run: a]}"), "the body 'a' runs itself"},
      {scenario_of("  - sleep: :wrk", "parameters: {work: 0}"), "did you mean 'work'?"},
      {scenario_of("  - sleep: 5"), "'5' is not a duration"},
      {scenario_of("  - SELECT 'a: b'"), "s.yaml:3: YAML read this SQL as a map"},
      {scenario_of("  - SELECT 1 AS n\n  - DO :n", "parameters: {n: 1}"), "s.yaml:4: ':n' is ambiguous"},
      {scenario_of("  - DO 1", "invariants: [{name: a, holds: ':soldout = 0'}]"), "':soldout' has no value here"},
      {scenario_of("  - DO 1", "observe: SELECT 1 AS success\ninvariants: [{name: a, holds: ':success'}]"),
       "':success' is ambiguous"},
      {scenario_of("  - retry: {when: [dedlock], steps: [DO 1]}"), "did you mean 'deadlock'?"},
      {scenario_of("  - transaction:\n  - DO 1"), "s.yaml:3: there are no steps here"},
      {scenario_of("  - batch: [DO :user]"), "':user' can differ among the requests of a batch"},
      {scenario_of("  - DO 1", "explore: {stok: 1}\nparameters: {stock: 5}"), "did you mean 'stock'?"},
      {scenario_of("  - DO 1", "setup: [{file: missing.sql}]"), "s.yaml:4: cannot read"},
      {scenario_of("  - DO 1", "setup: [SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED]"),
       "settings: {isolation"},
      {scenario_of("  - DO @n", "setup: [SET @n = 1]"), "s.yaml:3: @n is set in the setup"},
      {scenario_of("  - let: {n: SELECT n FROM t}"), "read the database in a step of its own"},
      {scenario_of("  - http: GET /"), "needs the scenario's 'application' key"},
      {scenario_of("  - http: GET http://elsewhere/", "application: {start: x}"), "write a method and a path"},
      {"bodies: {other: [DO 1]}", "nothing here can run"},
      {"", "a scenario is a map"},
  };
  for (const auto& [yaml, message] : files) check_has(problem(yaml), message);
}

TEST_CASE("what YAML would change silently is refused") {
  for (const char* steps :
       {"  - >\n    DELETE FROM t -- old ones\n    WHERE a = 1", "  - DELETE FROM t -- old ones\n    WHERE a = 1",
        "  - \"DELETE FROM t # old\n    WHERE a = 1\""}) {
    check_has(problem(scenario_of(steps)), "swallows the line after it");
  }
  CHECK(problem(scenario_of("  - |\n    DELETE FROM t -- old ones\n    WHERE a = 1\n  - DO 1 -- it's fine")) ==
        "accepted");
  for (const std::string holds : {"!(1 = 2)", "! 1", "!EXISTS (SELECT 1)"}) {
    check_has(problem(scenario_of("  - DO 1", "invariants:\n- name: a\n  holds: " + holds)),
              "s.yaml:6: YAML reads a leading '!'");
  }
  check_has(problem("strategies: &a {mine: [*a]}"), "alias stands inside");
  check_has(problem(scenario_of("  - \"DO 1")), "quote is never closed");
  check_has(problem(scenario_of("  - SELECT 'a #b'")), "never closed");
  check_has(problem(scenario_of("  - DO 1", "---\nlock: a")), "second YAML document");
  check_has(problem("lock:\u00A0a\nsetup: []"), "s.yaml:1: this is not valid YAML: replace the no-break space");
  check_has(problem("# a\u00A0note\nlock: a\nsetup: [DO 1}"), "s.yaml:3: this is not valid YAML");
  check_has(problem(scenario_of("  - DO '\xE9'")), "s.yaml:3: this is not UTF-8");
}

TEST_CASE("input past a limit is refused") {
  std::string aliases = "a0: &a0 [x, x]\n";
  std::string bodies = "bodies:\n  b0: [DO 1]\n";
  for (int i = 1; i < 40; ++i) {
    aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
    bodies += fmt::format("  b{0}: [run: b{1}, run: b{1}]\n", i, i - 1);
  }
  check_has(problem(aliases), "limit of 200000 YAML nodes");
  check_has(problem(scenario_of("  - run: b39", bodies)), "limit of 10000 steps");
  check_has(problem("a: " + std::string(300, '[') + std::string(300, ']')), "limit of 100 levels");
  check_has(problem(std::string(5 << 20, '#')), "limit of 4 MB");
}

TEST_CASE("a file gives the same program however it was saved") {
  const std::string clean = show_built_in("coupon");
  const std::string crlf = boost::algorithm::replace_all_copy(clean, "\n", "\r\n");
  std::string little_endian = "\xFF\xFE";
  std::string big_endian = "\xFE\xFF";
  for (const char letter : crlf) {
    little_endian += {letter, '\0'};
    big_endian += {'\0', letter};
  }
  const Names expected = sql_of(load(clean));
  for (const auto& saved :
       {"\xEF\xBB\xBF" + clean, crlf, little_endian, big_endian, "---\n" + clean + "---\n",
        boost::algorithm::replace_all_copy(clean, "WHERE id = :coupon\n", "WHERE id = :coupon;\n")}) {
    CHECK(sql_of(load(saved)) == expected);
  }
}

TEST_CASE("property: a damaged file is loaded or refused with its name, and nothing else happens") {
  const std::string letters = "\"'[]{}:,-&*!|>#% \n\t?x";
  const std::string clean = read_file(source_file("tests/cases/check-then-insert.yaml"));
  Random random(3, Stream::variables, 0);
  for (int round = 0; round < 500; ++round) {
    std::string damaged = clean;
    for (uint64_t edits = 1 + random.next() % 3; edits > 0; --edits) {
      damaged.replace(random.next() % damaged.size(), random.next() % 3, 1, letters[random.next() % letters.size()]);
    }
    const std::string message = problem(damaged);
    if (message != "accepted") check_has(message, "s.yaml:");
  }
}

TEST_CASE("one plain body brings the built-in strategies that run it, and an own strategy hides one") {
  const Scenario scenario = parse_scenario("bodies: {plain: [DO 1]}\nstrategies: {none: [DO 2]}", "s.yaml");
  CHECK_FALSE(find_strategy(scenario, "none").flawed);
  CHECK(compile(scenario, find_strategy(scenario, "redis"), {}).traits.uses_redis);
  CHECK(compile(scenario, find_strategy(scenario, "named-single"), {}).traits.connections == std::array{2, 0});
  check_has(refusal([&] { find_strategy(scenario, "pessimistic"); }), "a body named 'for-update'");
}

TEST_CASE("draws follow their shape and depend only on the seed and the user") {
  const Program program = load(scenario_of(
      "  - one-of: [{weight: 3, steps: [DO 1]}, {weight: 0, steps: [DO 2]}, {steps: [DO 3]}]",
      "parameters: {n: 4}\nvariables: {u: {uniform: [1, :n]}, z: {zipf: [1, 4]}, c: {cycle: [5, 6], each: 2}}"));
  constexpr int users = 25'000;
  std::map<int64_t, double> uniform;
  std::map<int64_t, double> zipf;
  std::map<int64_t, double> branches;
  Draws draws;
  for (int user = 1; user <= users; ++user) {
    draw(program, 1, user, draws);
    uniform[draws.variables[0]] += 1.0 / users;
    zipf[draws.variables[1]] += 1.0 / users;
    branches[draws.branches[0]] += 1.0 / users;
    REQUIRE(draws.variables[2] == 5 + (user - 1) / 2 % 2);
  }
  CHECK(uniform.size() == 4);
  CHECK(std::abs(uniform[4] - 0.25) < 0.01);
  CHECK(std::abs(zipf[1] - 0.48) < 0.01);
  CHECK(std::abs(zipf[4] - 0.12) < 0.01);
  CHECK(std::abs(branches[0] - 0.75) < 0.01);
  CHECK_FALSE(branches.contains(1));
  Draws again;
  draw(program, 1, users, again);
  CHECK(again == draws);
}

}  // namespace
}  // namespace locktest::test
