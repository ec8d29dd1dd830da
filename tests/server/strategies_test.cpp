#include "base/pattern.hpp"
#include "scenario/catalogue.hpp"
#include "support/server.hpp"

namespace locktest::test {
namespace {

std::string small(const std::string& strategy) { return "--users=120 --stock=100 --strategy=" + strategy; }

TEST_CASE("the experiment issues exactly 1000 of 1000 coupons") {
  const Json report = server().report(0, "--strategy=named-split --users=1200");
  const Json& run = report["runs"][0];
  CHECK(report["format_version"] == 1);
  CHECK(report["server"]["flavor"] == (server().is_mariadb() ? "mariadb" : "mysql"));
  CHECK(run["verdict"] == "ok");
  CHECK(run["outcomes"] == Json{{"success", 1000}, {"sold_out", 200}});
  CHECK(run["observed"] == Json{{"remaining", 0}, {"issued", 1000}});
  CHECK(run["settings"]["pool-size"] == 10);
  CHECK(run["latency_ms"]["p50"] <= run["latency_ms"]["max"]);
  CHECK(run["exhausted"] == true);
  server().check_no_leftovers();
}

TEST_CASE("the right strategies sell out exactly, also from three instances") {
  for (const std::string strategy :
       {"named-split", "named-same-connection", "pessimistic", "atomic", "skip-locked", "redis", "redis-spin",
        "redis-fenced", "batched", "named-single --pool-size=12", "named-requires-new --pool-size=12"}) {
    CAPTURE(strategy);
    const Json run = server().run(0, small(strategy) + " --instances=3 --lock-timeout=1m");
    CHECK(run["outcomes"] == Json{{"success", 100}, {"sold_out", 20}});
    CHECK(run["diagnoses"].empty());
  }
}

TEST_CASE("strategies that retry keep the data right") {
  for (const std::string strategy : {"optimistic", "serializable"}) {
    const Json run = server().run(0, small(strategy) + " --set work=1ms --expect ok --expect degraded");
    CHECK(run["evidence"]["retried"] > 0);
    CHECK(run["observed"]["issued"] == run["success"]);
  }
}

TEST_CASE("the flawed strategies are violated, and diagnosed from what they did") {
  for (const auto& [strategy, cause] :
       std::map<std::string, std::string>{{"none", "a write followed a read that no lock covered"},
                                          {"named-naive", "the lock was released before COMMIT in"},
                                          {"redis-naive", "the lock was released before COMMIT in"},
                                          {"named-unpinned", "a lock that another still held"},
                                          {"mutex --instances=2", "a lock that another still held"}}) {
    // With a pause inside the lock, the requests are sure to meet.
    check_has(diagnoses(server().run(1, small(strategy) + " --set work=2ms")), cause);
  }
  CHECK(server().run(0, small("mutex"))["success"] == 100);
}

TEST_CASE("without a lock, the load run alone loses updates") {
  const Json run = server().run(1, "--strategy=none --users=300 --set work=20ms --no-explore");  // the pause forces it
  CHECK(run["observed"]["issued"] == 300);
  CHECK(run["observed"]["remaining"] > 700);
}

TEST_CASE("two connections from one pool starve 32 workers on 32 and run clean on 33") {
  check_has(
      diagnoses(server().run(4, "--strategy=named-single --users=300 --pool-size=32 --set work=1ms --no-explore")),
      "each request holds 2 connections of one pool: 32 workers need 33, or a separate lock pool");
  CHECK(server().run(0, "--strategy=named-single --users=300 --pool-size=33")["success"] == 300);
}

TEST_CASE("a foreign key turns lost updates into deadlocks") {
  const Json run = server().run(1, small("none") + " --set foreign_key=yes --set work=1ms");
  CHECK(run["outcomes"]["deadlock"] > 0);
}

TEST_CASE("a batch may straddle the last coupon, and each request gets its own outcome") {
  const Json run =
      server().run(0, "--strategy=batched --workers=50 --users=400 --stock=77 --set coupons=2 --set work=2ms");
  CHECK(run["outcomes"] == Json{{"success", 154}, {"sold_out", 246}});
}

TEST_CASE("in the other scenarios, only flawed strategies are violated") {
  for (const std::string name : {"event --set capacity=30", "subscription", "transfer"}) {
    const Json report = server().report(0,
                                        "compare --users=60 --workers=8 --no-explore --lock-timeout=1m --set work=1ms "
                                        "--expect none=violated --scenario=" +
                                            name);
    for (const auto& run : report["runs"]) CHECK(run["success"] > 0);
  }
}

TEST_CASE("with its lock taken out, each right strategy is caught by the default command, even under a small load") {
  const Pattern lock(R"((?<= )FOR UPDATE(?: SKIP LOCKED)?| AND version = :\w+|UNIQUE (?=KEY))");
  const auto check_caught = [&](const std::string& shown, const std::string& strategy) {
    const std::string file = scenario(lock.replace(shown, [](std::string_view /*part*/) { return std::string(); }));
    const Json run = shell(server().command(file + "--users=2 --format=json --strategy=" + strategy)).run();
    CAPTURE(strategy);
    CHECK((run["verdict"] == "violated" || run["verdict"] == "degraded"));
  };
  for (const std::string name : {"coupon", "event", "subscription", "transfer"}) {
    CAPTURE(name);
    const std::string shown = expect(0, "locktest show " + name).out;
    // The strategies that lock around the plain body all come to this one without their lock.
    check_caught(shown, "none");
    for (const auto& [body, strategy] : std::map<std::string, std::string>{{"for-update", "pessimistic"},
                                                                           {"versioned", "optimistic"},
                                                                           {"skip-locked", "skip-locked"},
                                                                           {"unique", "unique"},
                                                                           {"batched", "batched --instances=2"}}) {
      if (has(shown, "\n  " + body + ":")) check_caught(shown, strategy);
    }
  }
}

TEST_CASE("a click that finds the lock taken is refused at once, and that is ok") {
  const Json run = server().run(0, "--scenario=subscription --users=40 --lock-timeout=0 --set work=200ms --workers=8");
  CHECK(run["outcomes"]["in_progress"] > 0);
  CHECK(run["observed"]["subscriptions"] == 10);
}

TEST_CASE("transfers deadlock when they lock as they come, and not in order") {
  CHECK(server().run(0, "--scenario=transfer --users=300 --no-explore")["observed"]["total"] == 20000);
  CHECK(server().run(4, "explore --scenario=transfer --strategy=as-they-come")["outcomes"]["deadlock"] == 1);
}

TEST_CASE("what show prints runs when it is saved") {
  for (const std::string name : {"event", "pessimistic", "unique"}) {
    expect(0, "locktest show " + name + " > shown.yaml");
    CHECK(server().run(0, "--scenario=shown.yaml --users=60")["strategy"] == (name == "event" ? "named-split" : name));
  }
  for (const auto& strategy : built_in_strategies()) {
    CHECK(parse_scenario(show_built_in(strategy.name), "s.yaml").strategies.at(0).name == strategy.name);
  }
}

}  // namespace
}  // namespace locktest::test
