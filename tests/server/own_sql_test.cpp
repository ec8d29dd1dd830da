#include "support/server.hpp"

namespace locktest::test {
namespace {

// A scenario with one table, whose strategy is `steps`.
std::string with_steps(const std::string& steps, const std::string& holds = "TRUE") {
  return scenario(fmt::format(R"yaml(
setup:
  - CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT NOT NULL)
  - INSERT INTO t VALUES (1, 0), (2, 0)
observe: SELECT SUM(n) AS total, COUNT(*) AS count FROM t
invariants: [{{name: it holds, holds: "{}"}}]
strategies:
  mine:{})yaml",
                              holds, steps)) +
         "--no-explore ";
}

TEST_CASE("the known cases") {
  for (const auto& [name, code, cause] :
       {std::tuple{"stale-snapshot", 1, "a snapshot older than the lock"},
        {"check-then-insert", 1, "released before COMMIT"},
        {"foreign-key", 4, "must upgrade in index PRIMARY of `post`, which (2) locked by \"INSERT INTO post_like"},
        {"lock-order", 4, "waits for a row in index PRIMARY of `wallet`"}}) {
    check_has(diagnoses(server().run(code, known_case(name) + "--users=300 --strategy=broken")), cause);
    CHECK(server().run(0, known_case(name) + "--users=300 --strategy=fixed")["verdict"] == "ok");
  }
}

TEST_CASE("a check made before the lock is diagnosed") {
  const std::string file = scenario(R"yaml(
setup: [CREATE TABLE gate (id INT PRIMARY KEY), INSERT INTO gate VALUES (1), CREATE TABLE t (n INT)]
strategies:
  mine:
    - transaction:
        - {sql: SELECT n FROM t, if-any: taken}
        - SELECT id FROM gate FOR UPDATE
        - INSERT INTO t VALUES (:user)
invariants: [{name: one, holds: (SELECT COUNT(*) FROM t) = 1}]
)yaml");
  check_has(diagnoses(server().run(1, "explore " + file)), "a read ran before the lock was taken");
}

TEST_CASE("a violated no-rows invariant shows its first rows") {
  const std::string file =
      scenario("strategies: {mine: [DO 1]}\ninvariants: [{name: none, no-rows: SELECT 7 AS seven UNION SELECT 8}]");
  check_has(server().text(1, file + "--users=5").out, "seven = 8");
}

TEST_CASE("what a step reads goes into later SQL unchanged") {
  const std::string file = scenario(R"yaml(
parameters: {mode: '', code: '007'}
setup:
  - |
    CREATE TABLE v (id INT AUTO_INCREMENT PRIMARY KEY, t TEXT CHARSET utf8mb4, d DECIMAL(40, 10), b VARBINARY(9),
                    f DOUBLE, at DATETIME(6), bits BIT(9), big BIGINT UNSIGNED)
  - |
    INSERT INTO v (t, d, b, f, at, bits, big) VALUES
      (CONCAT('it''s "q" :user ', _utf8mb4 X'5C275C005C'), 123456789012345678901234567890.0123456789, X'00FF275C', 0.1e0 + 0.2e0,
       '2024-02-29 12:30:00.000001', 257, 18446744073709551615),
      ('한글 😀', -1, '', 1e-300, NULL, 0, 0), (:code, NULL, NULL, NULL, NULL, NULL, NULL), (NULL, 0, 'x', 0, NULL, 1, 1)
variables: {source: {cycle: [1, 4]}}
strategies:
  copy:
    - connection:
        - SET sql_mode = :mode
        - SELECT * FROM v WHERE id = :source
        - sql: SELECT /*+ MAX_EXECUTION_TIME(9000) */ @x := 1 FROM DUAL WHERE '12:30' = CONCAT('12', ':', '30')
          if-none: mangled
        - INSERT INTO v (t, d, b, f, at, bits, big) VALUES (:t, :d, :b, :f, :at, :bits, :big);
        - sleep: 20ms
invariants:
  - name: each row has three copies
    no-rows: SELECT MIN(id) FROM v GROUP BY HEX(t), d, HEX(b), f, at, bits + 0, big HAVING COUNT(*) <> 3
  - name: the text parameter stayed text
    holds: EXISTS (SELECT 1 FROM v WHERE HEX(t) = '303037')
)yaml");
  for (const std::string mode : {"", "NO_BACKSLASH_ESCAPES"}) {
    CHECK(server().run(0, file + "--users=8 --no-explore --set mode=" + mode)["success"] == 8);
  }
}

TEST_CASE("steps react to rows and errors, and a refusal rolls back") {
  const Json run = server().run(0, with_steps(R"yaml(
    - transaction:
        - sql: UPDATE t SET n = n WHERE id = 1
          if-none: matched_rows_are_not_counted
        - INSERT INTO t (n) VALUES (1)
        - sql: INSERT INTO t VALUES (:insert_id, :rows)
          on-error: {1062: [UPDATE t SET n = n + 10 WHERE id = 2]}
        - SELECT n AS missing FROM t WHERE id = 0
        - sql: SELECT 1 FROM DUAL WHERE :missing IS NULL AND :user % 2 = 0
          if-any: even
        - sleep: 5ms)yaml",
                                              ":total = 11 * :success") +
                                       "--users=20");
  CHECK(run["outcomes"] == Json{{"success", 10}, {"even", 10}});
}

TEST_CASE("each attempt of a retry starts with the values that it began with") {
  const Json run = server().run(4, with_steps(R"yaml(
    - SELECT 1 AS step
    - retry:
        attempts: 3
        steps:
          - UPDATE t SET n = n + :step WHERE id = 1
          - SELECT 100 AS step
          - end: conflict)yaml") + "--users=4");
  CHECK(run["observed"]["total"] == 12);
}

TEST_CASE("nothing autocommits after a caught deadlock") {
  const Json run = server().run(0, with_steps(R"yaml(
    - transaction:
        - UPDATE t SET n = n WHERE id = :user
        - sleep: 500ms
        - sql: UPDATE t SET n = n WHERE id = 3 - :user
          on-error:
            1213: [INSERT INTO t (n) VALUES (1), end: caught])yaml",
                                              ":count = 2") +
                                       "--users=2");
  CHECK(run["outcomes"]["caught"] == 1);
}

TEST_CASE("leaked locks and a wait for the outer transaction's row are diagnosed") {
  check_has(
      diagnoses(server().run(
          4, with_steps("\n    - connection: [named-lock: {release: on-success, steps: [sleep: 50ms, end: failed]}]") +
                 "--users=10")),
      "the lock was leaked");
  const std::string own_row = with_steps(
      "\n    - transaction: [UPDATE t SET n = 1 WHERE id = 1, new-transaction: [UPDATE t SET n = 2 WHERE id = 1]]");
  const Finished finished = server().text(4, own_row + "--users=1 --row-lock-timeout=3s");
  check_has(finished.out, "a row that its own outer transaction had locked");
  check_has(finished.err, "no request has ended for 2 s");
}

TEST_CASE("the longest legal lock name works, and a longer one stops the run") {
  const auto named = [](size_t length) {
    return with_steps("\n    - connection: [named-lock: {name: " + std::string(length, 'x') +
                      ", steps: [sleep: 20ms]}]") +
           "--users=4";
  };
  const size_t longest = server().is_mariadb() ? 192 : 64;
  CHECK(server().run(0, named(longest))["success"] == 4);
  check_has(server().text(2, named(longest + 1)).err, "rejects the lock name");
}

TEST_CASE("SQL that cannot work stops the run with its line") {
  check_has(server().text(2, with_steps("\n    - SELECT nonsense FROM t")).err,
            ".yaml:9: the server rejects this SQL: Unknown column 'nonsense'");
  check_has(server().text(2, with_steps("\n    - SELECT * FROM t\n    - DO :m")).err, ".yaml:10: ':m' has no value");
  check_has(server().text(2, with_steps("\n    - SELECT * FROM t a, t b\n    - DO :n")).err, "':n' is ambiguous");
  check_has(server().text(2, scenario("strategies: {mine: [DO 1]}\nobserve: SELECT 1 UNION SELECT 2")).err,
            "exactly one row");
  server().check_no_leftovers();
}

TEST_CASE("an invariant that gives NULL or fails never passes") {
  CHECK(server().run(5, with_steps("\n    - sleep: 20ms", "NULL = 1") + "--users=4")["invariants"][0]["held"] == false);
  check_has(server().text(2, with_steps("\n    - DO 1", "(SELECT n FROM t) = 0")).err, "more than 1 row");
}

TEST_CASE("a dump loads into the scratch database, and never touches the one it came from") {
  server().sql("CREATE DATABASE shop");
  server().sql("CREATE TABLE shop.stock AS SELECT 42 AS n");
  write_file("덤프 folder/shop.sql", read_file(source_file("tests/cases/shop-dump.sql")));
  const auto file = [](const std::string& step) {
    return "--users=20 --scenario=" + write_file("덤프 folder/주문.yaml", fmt::format(R"yaml(
setup: [{{file: shop.sql}}]
strategies: {{mine: [transaction: ["{}", sleep: 5ms]]}}
invariants: [{{name: the trigger ran, holds: "(SELECT COUNT(*) FROM audit) = :success AND (SELECT n FROM stock) = 100 - :success"}}])yaml",
                                                                                      step));
  };
  CHECK(server().run(0, file("UPDATE stock SET n = n - 1"))["exhausted"] == true);
  check_has(server().text(2, file("UPDATE shop.stock SET n = 0")).err, "주문.yaml:3: 'shop' is another database");
  CHECK(server().value("SELECT n FROM shop.stock") == "42");
}

}  // namespace
}  // namespace locktest::test
