#include "check/anomaly.hpp"
#include "check/deadlock.hpp"
#include "check/stalls.hpp"
#include "check/timeline.hpp"
#include "check/timings.hpp"
#include "check/wording.hpp"
#include "database/waits.hpp"
#include "result/diagnosis.hpp"
#include "support/check.hpp"

namespace locktest::test {
namespace {

using namespace std::chrono_literals;
using Kind = Operation::Kind;

// Each line is "USER CONNECTION SQL", and then " -> " and a count, "n=VALUE" or "error CODE". It takes a millisecond.
Events history(const Names& lines) {
  static std::map<std::string, Statement> statements;
  const std::map<Statement::Effect, Kind> kinds{{Statement::Effect::begin, Kind::begin},
                                                {Statement::Effect::commit, Kind::commit},
                                                {Statement::Effect::rollback, Kind::rollback},
                                                {Statement::Effect::get_lock, Kind::lock},
                                                {Statement::Effect::release_lock, Kind::unlock}};
  Events events;
  std::set<char> open;
  for (const auto& line : lines) {
    const size_t arrow = line.find(" -> ");
    const std::string sql = line.substr(4, arrow - 4);
    const std::string result = arrow == std::string::npos ? "1" : line.substr(arrow + 4);
    Event event{.worker = line[0] - '1', .at = std::ssize(events) * 500us};
    if (sql == "end") {
      events.push_back({.type = Event::Type::request_ended,
                        .worker = event.worker,
                        .at = event.at,
                        .took = 1ms,
                        .answer = {.text = "success"}});
      continue;
    }
    const Statement& statement = statements.try_emplace(shape_of(sql), classified(shape_of(sql))).first->second;
    const Kind kind = kinds.contains(statement.effect) ? kinds.at(statement.effect) : Kind::sql;
    event.operation = {.kind = kind,
                       .text = sql,
                       .statement = &statement,
                       .connection = static_cast<uint64_t>(line[2]),
                       .is_private = kind == Kind::begin};
    if (kind == Kind::lock || kind == Kind::unlock) event.operation.resource = split(sql, '\'')[1];
    events.push_back(event);
    if (kind == Kind::begin) open.insert(line[2]);
    if (kind == Kind::commit || kind == Kind::rollback) open.erase(line[2]);
    event.type = Event::Type::answered;
    event.at += event.took = 1ms;
    event.answer = {.count = result == "0" ? 0U : 1U,
                    .has_rows = sql.starts_with("SELECT"),
                    .in_transaction = open.contains(line[2])};
    if (result.starts_with("n=")) event.answer.row = {{"n", Value::guess(result.substr(2))}};
    if (result.starts_with("error ")) event.answer.error = static_cast<unsigned>(std::stoi(result.substr(6)));
    events.push_back(event);
  }
  return events;
}

SymptomChecker checked(const Names& lines) {
  SymptomChecker checker;
  for (const auto& event : history(lines)) checker.add(event);
  return checker;
}

Names symptoms(const Names& lines) {
  const SymptomChecker checker = checked(lines);
  Names names;
  for (const auto& sighting : checker.sightings()) names.emplace_back(symptom_names[index_of(sighting.symptom)]);
  return names;
}

const char* const take = "1 a SELECT GET_LOCK('k', 1)";
const char* const give_up = "1 a SELECT RELEASE_LOCK('k')";
const char* const reading = "1 a SELECT n FROM t";
const char* const writing = "1 a UPDATE t SET n = 1";

TEST_CASE("symptoms are drawn from statements and answers") {
  CHECK(symptoms({take, "1 a BEGIN", reading, writing, "1 a COMMIT", give_up, "1 a end"}).empty());
  CHECK(symptoms({"1 a BEGIN", take, reading, writing, give_up, "1 a ROLLBACK", "1 a end"}).empty());
  CHECK(symptoms({"1 a BEGIN", take, reading, writing, give_up, "1 a COMMIT"}) == Names{"released_before_commit"});
  CHECK(symptoms({take, "1 b SELECT RELEASE_LOCK('k') -> 0"}) == Names{"released_elsewhere", "leaked_lock"});
  CHECK(symptoms({take, "1 a end"}) == Names{"leaked_lock"});
  CHECK(symptoms({take, "2 a SELECT GET_LOCK('k', 1)"}) == Names{"two_holders"});
  CHECK(symptoms({take, take, give_up, give_up, "2 b SELECT GET_LOCK('k', 1)"}).empty());
  CHECK(symptoms({"1 a BEGIN", reading, take, reading}) == Names{"stale_snapshot"});
  CHECK(symptoms({reading, writing}) == Names{"unguarded_write"});
  CHECK(symptoms({"1 a BEGIN", reading, "1 a SELECT n FROM u FOR UPDATE", writing}) == Names{"read_before_lock"});
  CHECK(symptoms({"1 a BEGIN", reading, "1 a INSERT INTO t VALUES (1) -> error 1062", reading}) ==
        Names{"snapshot_after_duplicate"});
  CHECK(symptoms({"1 a BEGIN", "1 a UPDATE t SET n = 1 -> error 1213", writing, "1 a COMMIT"}) ==
        Names{"committed_after_deadlock"});
  CHECK(symptoms({writing, "1 b SELECT LAST_INSERT_ID()"}) == Names{"foreign_session"});
  CHECK(symptoms({"1 a BEGIN", writing, "1 b UPDATE t SET n = 2 -> error 1205"}) == Names{"waited_on_own_transaction"});
  CHECK(symptoms({"1 a BEGIN", reading, "1 b ALTER TABLE t ADD m INT -> error 1205"}) == Names{"own_metadata_lock"});
}

// Both users read and then both write; in turn, the second one reads `later`.
std::string anomaly(const std::string& read, const std::string& first, const std::string& later, const Names& writes) {
  const auto found = compare_with_serial(
      history({"1 a " + read + " -> " + first, "2 b " + read + " -> " + first, "1 a " + writes[0], "2 b " + writes[1]}),
      history({"1 a " + read + " -> " + first, "1 a " + writes[0], "2 b " + read + " -> " + later}));
  return found ? found->diagnosis.cause + " | " + found->diagnosis.remedy : "none";
}

TEST_CASE("a user who only reads has its place in the order at its first statement, however early it began") {
  Events events = history({"2 b UPDATE t SET n = 1", "1 a SELECT n FROM t -> n=1"});
  events.insert(events.begin(), Event{.type = Event::Type::request_began, .worker = 0});
  CHECK(commit_order(events) == std::vector{1, 0});
}

TEST_CASE("a race is compared with a serial order, and a plain anomaly is named") {
  const std::string stay =
      anomaly("SELECT n FROM stay", "0", "1", {"INSERT INTO stay VALUES (1)", "INSERT INTO stay VALUES (2)"});
  check_has(stay,
            "check then insert: user 2's read of `stay` (\"SELECT n FROM stay\") found no row; after user 1 it would "
            "have found one");
  CHECK_FALSE(has(stay, "read with FOR UPDATE"));
  check_has(
      anomaly("SELECT n FROM t", "n=5", "n=4", Names(2, "UPDATE t SET n = 4 WHERE id = 1")),
      "lost update: user 2's read of `t` (\"SELECT n FROM t\") found n = 5; after user 1 it would have found n = 4");
  check_has(anomaly("SELECT n FROM t", "n=1", "0", Names(2, "UPDATE t SET n = n - 1 WHERE id = 1")),
            "check then update");
  check_has(
      anomaly("SELECT n FROM t", "n=2", "n=1", {"UPDATE t SET n = 0 WHERE id = 1", "UPDATE t SET n = 0 WHERE id = 2"}),
      "write skew");
  CHECK(anomaly("SELECT n FROM t", "n=1", "n=1", Names(2, "UPDATE u SET n = 1")) == "none");
}

TEST_CASE("a timeline marks the step that let it happen, and folds what plays no part") {
  const auto steps =
      timeline_of(history({"1 a BEGIN", reading, "2 b SELECT n FROM t", "2 b end", writing}), Verdict::violated);
  REQUIRE(steps.size() == 5);
  CHECK(steps[0].folded);
  CHECK(steps[1].mark == "user 2 cuts in after this step");
  CHECK(steps[4].result == "1 row");
}

TEST_CASE("a deadlock's whole circle is told, with the statements that took the locks") {
  std::string status = "LATEST DETECTED DEADLOCK\n";
  for (int i = 1; i <= 3; ++i) {
    status += fmt::format(
        "*** ({0}) TRANSACTION:\nTRANSACTION {0}, ACTIVE\nMySQL thread id {0}, OS thread\nUPDATE seat SET taken = 1 "
        "WHERE label = 'A{0}'\n"
        "*** ({0}) WAITING FOR THIS LOCK TO BE GRANTED:\nRECORD LOCKS space id 5 page no 4 n bits 72 index PRIMARY of "
        "table `db`.`seat` "
        "trx id {0} lock_mode X {1} waiting\nRecord lock, heap no {0} PHYSICAL RECORD\n",
        i, i == 3 ? "insert intention" : "locks rec but not gap");
  }
  CHECK(parse_deadlock(status, "another").empty());
  const SymptomChecker checker = checked({"1 a BEGIN", "1 a SELECT 1 FROM seat WHERE id = 1 FOR UPDATE",
                                          "1 a UPDATE seat SET taken = 1 WHERE label = 'A1' -> error 1213"});
  Evidence evidence = checker.evidence();
  evidence.deadlock = parse_deadlock(status, "db");
  explain_deadlock(evidence.deadlock, checker.predecessors(),
                   {.tables = {{"seat", {"id", "label"}, {{"PRIMARY", {"id"}, true}}}}});
  Tally tally = Tally::of(std::vector<OutcomeType>(standard_outcomes.size(), {"failed", OutcomeKind::technical}));
  tally.add(Outcome::deadlock);
  const Diagnosis diagnosis = diagnose_failures(evidence, tally).at(0);
  check_has(diagnosis.cause,
            "(3) \"UPDATE seat SET taken = 1 WHERE label = 'A3'\" waits for a gap in index PRIMARY of `seat`, which "
            "(1) locked by \"SELECT ? FROM seat WHERE id = ? FOR UPDATE\"");
  CHECK(diagnosis.remedy == "give `seat` an index on (label)");
}

TEST_CASE("timings find the row that bounds the rate, and stalls what is waited for") {
  Names lines;
  for (int i = 0; i < 100; ++i) {
    lines.insert(lines.end(), {"1 a BEGIN", fmt::format("1 a UPDATE hot SET n = 1 WHERE id = {}", i % 2 == 0 ? 0 : i),
                               "1 a COMMIT", "1 a end"});
  }
  TimingChecker timings({{"success", OutcomeKind::success}}, {});
  for (const auto& event : history(lines)) timings.add(event);
  const Ceiling ceiling = timings.load().ceiling.value_or(Ceiling{});
  CHECK(ceiling.what == "the row of `hot`");
  CHECK(ceiling.share == doctest::Approx(0.5));
  CHECK(ceiling.per_second == doctest::Approx(2000));

  StallChecker stalls;
  stalls.add(history({take})[0]);
  CHECK(stalls.describe() == Names{"1 for the lock 'k'"});
}

}  // namespace
}  // namespace locktest::test
