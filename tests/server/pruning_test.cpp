#include "base/random.hpp"
#include "scenario/catalogue.hpp"
#include "search/testbed.hpp"
#include "simulator/simulated_subject.hpp"
#include "support/server.hpp"

namespace locktest::test {
namespace {

// Writes a small scenario in which each of two users takes a branch of its own.
class Generator {
 public:
  explicit Generator(int64_t seed) : random_(1, Stream::variables, seed) {}

  std::string scenario() {
    Names setup{
        "CREATE TABLE a (id INT PRIMARY KEY, n INT NOT NULL, note VARCHAR(200) NOT NULL)",
        "CREATE TABLE b (id INT AUTO_INCREMENT PRIMARY KEY, a_id INT, n INT, " +
            pick({"KEY (a_id)", "UNIQUE KEY (a_id)", "FOREIGN KEY (a_id) REFERENCES a (id)",
                  "FOREIGN KEY (a_id) REFERENCES a (id) ON DELETE CASCADE"}) +
            ")",
        "CREATE TABLE c (n INT NOT NULL)",
        "INSERT INTO a VALUES (1, 0, ''), (2, 0, '')",
        "INSERT INTO c VALUES (0)",
        pick({"DO 0", "INSERT INTO b VALUES (1, 1, 0)"}),
        pick({"DO 0", "DO 0", "CREATE TRIGGER counts AFTER INSERT ON b FOR EACH ROW UPDATE c SET n = n * 2 + NEW.n"})};
    for (auto& statement : setup) statement = '"' + statement + '"';
    return fmt::format("setup: [{}]\nstrategies:\n  mine: [let: {{x: 0}}, one-of: [steps: {}, steps: {}]]", join(setup),
                       request(), request());
  }

 private:
  std::string pick(const Names& choices) { return choices[random_.next() % choices.size()]; }

  std::string statement() {
    const std::string id = pick({"1", "1", "2", "3"});
    const std::string lock = pick({"", "", " FOR UPDATE", " LOCK IN SHARE MODE", " FOR UPDATE SKIP LOCKED"});
    const std::string sql =
        pick({"SELECT n AS x FROM a WHERE id = {0}{1}", "SELECT COUNT(*) AS x FROM b WHERE a_id = {0}{1}",
              "SELECT SUM(n) AS x FROM a{1}", "SELECT n AS x FROM c{1}",
              "UPDATE a SET n = COALESCE(:x, 7) * 3 + :user WHERE id = {0}",
              "UPDATE a SET n = n * 3 + :user, note = REPEAT('x', 50 * :user) WHERE id = {0}",
              "UPDATE a SET n = n + :user WHERE n = 0", "UPDATE c SET n = COALESCE(:x, 7) * 5 + :user",
              "UPDATE c SET n = (SELECT SUM(n) FROM a) + :user",
              "INSERT INTO b (a_id, n) VALUES ({0}, COALESCE(:x, 7) * 3 + :user)",
              "INSERT INTO a VALUES (3, :user, '')", "DELETE FROM b WHERE a_id = {0}", "DELETE FROM a WHERE id = {0}"});
    return fmt::format("{{sql: \"{}\"{}}}", fmt::format(fmt::runtime(sql), id, lock),
                       pick({"", "", "", ", if-none: nothing", ", on-error: {1062: []}"}));
  }

  std::string request() {
    Names statements{statement(), statement()};
    if (random_.fraction() < 0.5) statements.push_back(statement());
    const std::string steps = "[" + join(statements) + "]";
    const std::string level =
        pick({"repeatable-read", "repeatable-read", "read-committed", "serializable", "read-uncommitted"});
    const std::string transaction = fmt::format("[transaction: {{isolation: {}, steps: {}}}]", level, steps);
    return pick({steps, transaction, transaction, transaction, "[mutex: " + transaction + "]",
                 "[transaction: [mutex: " + steps + "]]", "[connection: [named-lock: " + steps + "]]"});
  }

  Random random_;
};

std::set<std::string> final_states(search::Testbed& testbed, bool prunes, int64_t& orders) {
  std::set<std::string> states;
  const search::Case both{{{.branches = {0}}, {.branches = {1}}}};
  search::Orders search(prunes, [&](const search::Play& play) {
    ++orders;
    std::set<std::string> parts;
    for (const Outcome outcome : testbed.run(both, play).outcomes) {
      parts.insert(fmt::format("{} ends {}", parts.size(), index_of(outcome)));
    }
    for (const auto& [table, rows] : testbed.changes()) {
      for (const auto& [row, count] : rows) {
        std::string text = fmt::format("{} in {}:", count, table);
        for (const auto& value : row) text += " " + value.shown().substr(0, 8);
        parts.insert(text);
      }
    }
    states.insert(join(Names(parts.begin(), parts.end())));
  });
  search.advance(100);
  CHECK(search.gap() == search::Orders::Gap::none);
  return states;
}

// LOCKTEST_TEST_SCENARIOS=FIRST..LAST runs other seeds.
TEST_CASE("property: the pruned and the unpruned search reach the same final states") {
  const char* range = std::getenv("LOCKTEST_TEST_SCENARIOS");
  const Names ends = split(range == nullptr ? "1..25" : range, '.');
  TestServer quick({"--innodb-flush-log-at-trx-commit=0", "--skip-log-bin"});
  Stop stop;
  mysql::Server connected({.socket = quick.socket(), .user = "root"}, stop);
  connected.ask("ALTER INSTANCE DISABLE INNODB REDO_LOG");
  mysql::Scratch scratch(connected, "");
  Database database(connected, scratch, stop);
  int64_t pruned = 0;
  int64_t unpruned = 0;
  for (int64_t seed = std::stoll(ends.front()); seed <= std::stoll(ends.back()); ++seed) {
    const std::string yaml = Generator(seed).scenario();
    const Scenario generated = parse_scenario(yaml, "generated.yaml");
    const Program program = compile(generated, default_strategy(generated), {});
    SimulatedSubject subject(database, program, std::nullopt);
    search::Testbed testbed(database, subject, program, search::settings_for({}, program, 2), false);
    const auto few = final_states(testbed, true, pruned);
    const auto all = final_states(testbed, false, unpruned);
    INFO("seed " << seed << "\n"
                 << yaml << "\npruned:\n"
                 << join(Names(few.begin(), few.end()), "\n") << "\nunpruned:\n"
                 << join(Names(all.begin(), all.end()), "\n"));
    CHECK(few == all);
  }
  MESSAGE(pruned << " orders pruned, " << unpruned << " unpruned");
  CHECK(pruned < unpruned);
}

}  // namespace
}  // namespace locktest::test
