#include "support/expected.hpp"
#include "support/server.hpp"

// Real applications on the stacks that scripts/test does not install. .ci/stacks installs them and runs this file.
namespace locktest::test {
namespace {

std::string spring_example() {
  return " --scenario=" + shell_word(source_file("scenarios/spring/coupon.yaml").string());
}

TEST_CASE("on Django, Node, PHP, Rails and WordPress, races are found and right code passes") {
  check_expectations("tests/stacks", [](const std::string& arguments) { return "locktest " + arguments; });
}

TEST_CASE("the experiment issues exactly 1000 coupons through Spring") {
  const Json run = expect(0, "locktest --users=1200 --set lock_timeout_s=60 --format=json" + spring_example()).run();
  CHECK(run["outcomes"] == Json{{"success", 1000}, {"sold_out", 200}});
}

TEST_CASE("Spring and the simulator agree on each strategy") {
  const auto verdicts = [](const std::string& arguments) {
    std::map<std::string, std::string> by_strategy;
    const Json report = shell("locktest --format=json " + arguments).json();
    for (const auto& run : report["runs"]) by_strategy[run["strategy"]] = run["verdict"];
    return Json(by_strategy);
  };
  const std::string all =
      "explore --preemptions=2 "
      "--strategy=none,named-naive,named-unpinned,named-split,named-single,named-requires-new,pessimistic,optimistic,"
      "atomic";
  CHECK(verdicts(all + spring_example()) == verdicts(all));

  const std::string starved = "compare --strategy=named-single,named-requires-new --users=64 --no-explore ";
  const Json degraded{{"named-single", "degraded"}, {"named-requires-new", "degraded"}};
  CHECK(verdicts(starved + "--pool-size=2 --latency=2ms --pool-timeout=250ms --lock-timeout=1s") == degraded);
  CHECK(verdicts(starved + "--set pool=2 --latency=2ms --set pool_timeout_ms=250 --set lock_timeout_s=1" +
                 spring_example()) == degraded);
}

}  // namespace
}  // namespace locktest::test
