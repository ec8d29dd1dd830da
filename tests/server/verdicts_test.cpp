#include "support/expected.hpp"
#include "support/server.hpp"

namespace locktest::test {
namespace {

TEST_CASE("each '# expect: ARGUMENTS -> VERDICT' of the known cases holds") {
  int count = 0;
  for (const auto& file : fs::directory_iterator(source_file("tests/cases/verdicts"))) {
    for (const auto& line : split(read_file(file.path()), '\n')) {
      constexpr std::string_view mark = "# expect: ";
      if (!line.starts_with(mark)) continue;
      const size_t arrow = line.rfind(" -> ");
      const std::string arguments = fmt::format("{} --format=json --scenario='{}'",
                                                line.substr(mark.size(), arrow - mark.size()), file.path().string());
      CAPTURE(arguments);
      CHECK(shell(server().command(arguments)).run()["verdict"] == line.substr(arrow + 4));
      ++count;
    }
  }
  CHECK(count > 5);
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
