#include "support/server.hpp"

namespace locktest::test {
namespace {

void check_remedy(const std::string& before, const std::string& remedy, const std::string& after) {
  CAPTURE(before);
  const Json faulty = shell(server().command(before + " --format=json")).run();
  CHECK(faulty["verdict"] != "ok");
  CHECK(!has(faulty.dump(), "the time limit"));
  check_has(diagnoses(faulty), remedy);
  CHECK(server().run(0, after)["verdict"] == "ok");
}

TEST_CASE("a remedy for the steps, once applied, gives ok") {
  for (const auto& [name, remedy] : std::vector<std::pair<std::string, std::string>>{
           {"lost-update", "read with FOR UPDATE"},
           {"autocommit", "put it in one with the write"},
           {"check-then-insert", "one row that all such users share"},
           {"write-skew", "one row that all such users share"},
           {"two-locks", "name the lock after all that the check reads"},
           {"old-snapshot", "before the transaction's first plain SELECT"},
           {"early-read", "take the lock first"},
           {"duplicate", "at READ COMMITTED"},
           {"session", "hold one connection over both statements"},
           {"newest-id", "from the INSERT's own reply"},
           {"leak", "in a finally block"},
           {"caught-deadlock", "retry the whole of it"},
           {"row-order", "lock the rows in one order"},
           {"gap", "avoids a gap lock"},
           {"upgrade", "exclusive lock from the start"},
           {"foreign-key", "lock the parent before"},
           {"scan", "an index on (code)"},
           {"lock-order", "take the locks in one order"},
           {"own-row", "in the outer transaction"},
           {"own-table", "end the transaction before"},
           {"inner-retry", "retry outside the outermost"},
           {"no-retry", "put a 'retry' around"},
           {"nowait", "wait for the row instead"},
           {"error", "give it an outcome with 'on-error'"},
           {"killed --fault kill-holder", "lock and work on one connection"},
           {"paused --fault pause-holder", "check a fencing token"}}) {
    const auto [strategy, options] = split_once(name, ' ');
    const std::string start = "explore " + options.value_or("") + known_case("remedies") + "--strategy=" + strategy;
    check_remedy(start, remedy, start + "-mended");
  }
}

TEST_CASE("a remedy that leads from one built-in strategy to another gives ok") {
  const std::string mended = "explore --strategy=named-same-connection --instances=2";
  check_remedy("explore --strategy=named-naive", "take the lock outside the transaction", mended);
  check_remedy("explore --strategy=named-unpinned", "keep the connection while you hold it", mended);
  check_remedy("explore --strategy=mutex --instances=2", "shared by all instances", mended);
}

TEST_CASE("a remedy for a size or a timeout gives ok") {
  const std::string load = "--no-explore --users=3 --workers=3 --set work=100ms ";
  const std::string starved = "explore --strategy=named-single --pool-size=";
  check_remedy(starved + "2", "try --pool-size=3", starved + "3");
  check_remedy(load + "--lock-timeout=0", "raise its timeout", load + "--lock-timeout=1m");
  const std::string pool = load + "--strategy=pessimistic --pool-size=1 --pool-timeout=";
  check_remedy(pool + "10ms", "--pool-timeout", pool + "1m");
  const std::string hot = "--no-explore --users=30 --workers=30 --pool-size=30 --set work=20ms --strategy=";
  check_remedy(hot + "optimistic", "a lock does better", hot + "pessimistic");
  const std::string row = "--no-explore --users=2 --strategy=pessimistic --set work=2200ms --row-lock-timeout=";
  check_remedy(row + "1s", "raise --row-lock-timeout", row + "1m");
}

}  // namespace
}  // namespace locktest::test
