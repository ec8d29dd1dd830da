#include "support/expected.hpp"
#include "support/server.hpp"

namespace locktest::test {
namespace {

TEST_CASE("each '# expect: ARGUMENTS -> VERDICT' of the known cases holds") {
  check_expectations("tests/cases/verdicts", [](const std::string& arguments) { return server().command(arguments); });
}

TEST_CASE("a few timelines read as they should") {
  write_file("faults.yaml", read_file(source_file("tests/cases/remedies.yaml")));
  for (const auto& [name, arguments] :
       std::map<std::string, std::string>{{"released-early", "--strategy=named-naive"},
                                          {"check-then-insert", "--scenario=faults.yaml --strategy=check-then-insert"},
                                          {"own-row", "--scenario=faults.yaml --strategy=own-row"}}) {
    const std::string text = shell(server().command("explore " + arguments)).out;
    check_expected(name + ".timeline", text.substr(0, text.find("  replay  ")));
  }
}

TEST_CASE("the smallest pool that serves 13 workers who hold one connection and need another is 14") {
  const std::string sweep =
      "sweep --strategy=named-single --workers=13 --users=100 --set work=1ms --lock-timeout=60s --no-explore ";
  CHECK(server().report(0, sweep + "--lowest pool-size=1..64")["answer"]["value"] == 14);
  CHECK(server().report(4, sweep + "--lowest pool-size=1..3")["answer"]["value"].is_null());
}

TEST_CASE("a load report names the hot row, its statement and the isolation that was used") {
  const Json run =
      server().run(0, "--strategy=pessimistic --users=60 --set work=2ms --isolation=read-committed --no-explore");
  CHECK(run["ceiling"]["what"] == "the row of `coupon`");
  check_has(run["statements"][0]["sql"], "FOR UPDATE");
  check_has(run["statements"][0]["where"], "coupon.yaml:");
  CHECK(run["isolation"] == "read-committed");
}

TEST_CASE("several scenarios are compared, and no other option may be repeated") {
  write_file("change.yaml", expect(0, "locktest show coupon").out);
  check_has(server().text(0, "compare --scenario=coupon --scenario=change.yaml --users=20 --no-explore").out,
            "against coupon: successes a second");
  check_has(expect(2, "locktest --users=5 --users=6").err, "--users is given twice");
  check_has(expect(2, "locktest --stock=5 --set stock=6").err, "stock is given twice");
}

}  // namespace
}  // namespace locktest::test
