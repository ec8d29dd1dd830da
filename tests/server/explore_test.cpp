#include <set>

#include "support/server.hpp"

namespace locktest::test {
namespace {

Json explore(int code, const std::string& arguments) { return server().run(code, "explore " + arguments); }

// Each with the exit code that it must give.
std::vector<std::pair<std::string, int>> subjects() {
  std::vector<std::pair<std::string, int>> all{{"--strategy=named-requires-new --pool-size=2", 4}};
  for (const std::string name : {"none", "named-naive", "named-unpinned", "redis-naive", "mutex --instances=2"}) {
    all.emplace_back("--strategy=" + name, 1);
  }
  for (const std::string name : {"named-split", "named-same-connection", "pessimistic", "atomic", "optimistic",
                                 "skip-locked", "redis", "batched", "batched --instances=2"}) {
    all.emplace_back("--strategy=" + name, 0);
  }
  for (const auto& [name, code] :
       {std::pair{"stale-snapshot", 1}, {"check-then-insert", 1}, {"foreign-key", 4}, {"lock-order", 4}}) {
    const std::string file = known_case(name) + (has(name, "stale") ? "--set seats=1 " : "");
    all.emplace_back(file + "--strategy=broken", code);
    all.emplace_back(file + "--strategy=fixed", 0);
  }
  return all;
}

TEST_CASE("wrong code is found, with the same schedule each time, and right code is exhausted") {
  for (const auto& subject : subjects()) {
    const auto& [arguments, code] = subject;
    CAPTURE(subject.first);
    const Json run = explore(code, arguments);
    if (code == 0) {
      CHECK(run["exhausted"] == true);
      CHECK_FALSE(run.contains("schedule"));
      continue;
    }
    const Json& timeline = run["finding"]["timeline"];
    CHECK(std::count_if(timeline.begin(), timeline.end(), [](const Json& step) { return step.contains("mark"); }) == 1);
    CHECK(explore(code, arguments)["schedule"] == run["schedule"]);
    CHECK(expect(code, run["finding"]["replay"].get<std::string>() + " --format=json").run()["finding"]["timeline"] ==
          timeline);
  }
  server().check_no_leftovers();
}

TEST_CASE("the unpruned search gives the same verdicts") {
  for (const auto& [name, code] :
       {std::pair{"none", 1}, {"named-naive", 1}, {"mutex", 0}, {"mutex --instances=2", 1}, {"redis", 0}}) {
    explore(code, std::string("--no-prune --strategy=") + name);
  }
}

TEST_CASE("a deadlock that needs three transactions is found with three users") {
  const std::string file = scenario(R"yaml(
setup: [CREATE TABLE fork (id INT PRIMARY KEY), "INSERT INTO fork VALUES (1), (2), (3)"]
strategies:
  mine: [transaction: ["SELECT id FROM fork WHERE id = :user FOR UPDATE", "SELECT id FROM fork WHERE id = :user % 3 + 1 FOR UPDATE"]]
invariants: [{name: always, holds: "TRUE"}]
)yaml");
  CHECK(explore(0, file)["exhausted"] == true);
  CHECK(explore(4, file + "--users=3")["outcomes"]["deadlock"] == 1);
  CHECK(explore(0, "--users=4 --strategy=named-split")["exhausted"] == true);
}

TEST_CASE("a circle of named locks, and a wait for the outer transaction, end without real waiting") {
  const std::string file = scenario(R"yaml(
setup: ["CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 0), (2, 0)"]
strategies:
  circle:
    - SELECT 3 - :user AS other
    - connection: [named-lock: {name: "k:user", steps: [named-lock: {name: "k:other", steps: [sleep: 1h]}]}]
  nested: [transaction: ["UPDATE t SET n = 1 WHERE id = :user", new-transaction: ["UPDATE t SET n = 2 WHERE id = :user"]]]
invariants: [{name: always, holds: "TRUE"}]
)yaml");
  CHECK(explore(4, file + "--strategy=circle")["outcomes"]["deadlock"] == 1);
  CHECK(explore(4, file + "--strategy=nested")["outcomes"]["row_lock_timeout"] == 2);
}

TEST_CASE("the data is restored exactly, with AUTO_INCREMENT, an id of 0, generated columns and triggers") {
  for (const std::string trigger :
       {"DO 0", "CREATE TRIGGER twice BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n * 2"}) {
    const Json run = explore(0, scenario(fmt::format(R"yaml(
setup:
  - SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'
  - CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT, m INT AS (n + 1)) AUTO_INCREMENT = 50
  - INSERT INTO t (id, n) VALUES (0, 7)
  - {}
strategies: {{mine: [transaction: [INSERT INTO t (n) VALUES (0)]]}}
invariants: [{{name: as after a fresh setup, holds: "(SELECT SUM(id) = 49 * :users + :users * (:users + 1) / 2 AND SUM(m) = 8 + :users FROM t)"}}])yaml",
                                                     trigger)));
    CHECK(run["schedules"] >= 4);
    CHECK(run["explore_notes"].empty());
  }
}

TEST_CASE("a difference in the data alone comes with the line that would silence it") {
  const std::string many = known_case("verdicts/many-rows-go");
  check_has(expect(1, "locktest explore --strategy=counted-first" + many).out, "ignore: [total.clicks]");
}

TEST_CASE("users meet on a random key and in a rare branch") {
  const Json run = explore(1, scenario(R"yaml(
variables: {key: {uniform: [1, 5000]}}
setup: [CREATE TABLE t (k INT)]
strategies:
  mine:
    - one-of:
        - {weight: 9999, steps: [DO 0]}
        - steps: [{sql: "SELECT k FROM t WHERE k = :key", if-any: taken}, "INSERT INTO t VALUES (:key)"]
invariants: [{name: unique, no-rows: SELECT k FROM t GROUP BY k HAVING COUNT(*) > 1}]
)yaml"));
  CHECK(run["finding"]["users"][0] == run["finding"]["users"][1]);
}

TEST_CASE("two transfers that share just one account are tried") {
  CHECK(explore(1, "--scenario=transfer --strategy=none")["finding"]["observed"]["total"] != 20000);
}

TEST_CASE("a goal for the whole run is set aside, and then the serial orders judge") {
  const std::string file =
      scenario("strategies: {mine: [sleep: 20ms]}\ninvariants: [{name: all of them, holds: ':success = 10'}]");
  check_has(explore(0, file)["explore_notes"][0], "a goal for the whole run");
  CHECK(server().run(0, file + "--users=10")["exhausted"] == true);
}

TEST_CASE("a lucky load run is convicted, and keeps its figures") {
  // The stock outlasts the load, so only the explorer's stock of 1 reaches the limit.
  const std::string lucky =
      scenario(read_file(source_file("tests/cases/stale-snapshot.yaml")) + "explore: {seats: 1}") + "--users=15";
  CHECK(server().run(0, lucky + " --no-explore")["verdict"] == "ok");
  const Json run = server().run(1, lucky);
  CHECK(run["success"] == 15);
  CHECK(run["invariants"][0]["held"] == true);
  CHECK(run["finding"]["invariants"][0]["held"] == false);
}

TEST_CASE("a search that is cut short, or a schedule that no longer fits, says so") {
  const Json run = explore(5, "--strategy=optimistic --users=6 --time-limit=1s");
  CHECK(run["exhausted"] == false);
  const std::string schedule = explore(1, "--strategy=none")["schedule"];
  check_has(server().text(2, "explore --strategy=pessimistic --schedule=" + schedule).err,
            "no longer fits at step 7: user 2 was to run a statement, but it is waiting");
  check_has(server().text(2, "explore --scenario=event --strategy=none --schedule=" + schedule).err,
            "it has no 'event'");
  server().check_no_leftovers();
}

}  // namespace
}  // namespace locktest::test
