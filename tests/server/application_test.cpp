#include "support/server.hpp"

namespace locktest::test {
namespace {

// Options for a scenario with these strategies, on the service of tests/application.
std::string shop(const std::string& strategies, const std::string& start = "exec " LOCKTEST_SHOP) {
  return scenario(fmt::format(R"(
parameters: {{stock: 1}}
application:
  {}
  schema:
    - CREATE TABLE coupon (id INT PRIMARY KEY, stock INT NOT NULL)
    - CREATE TABLE issued (id INT AUTO_INCREMENT PRIMARY KEY, coupon INT NOT NULL)
setup:
  - INSERT INTO coupon VALUES (1, :stock)
strategies:
{}
)",
                              start.empty() ? "" : "start: " + start, strategies));
}

const char* const endpoints = R"(
  fixed: [{http: POST /fixed, on-status: {409: sold_out}}]
  broken: [{http: POST /broken, on-status: {409: sold_out}, headers: {Authorization: Bearer hush}}]
  idle: [http: POST /idle]
  crash: [http: POST /crash]
)";

TEST_CASE("a race in a real application is found with no invariant, and replayed on a new start") {
  const Finished found = expect(1, "locktest explore --strategy=broken,fixed --format=json " + shop(endpoints));
  const Json runs = found.json()["runs"];
  CHECK(runs[0]["verdict"] == "violated");
  CHECK(runs[1]["verdict"] == "ok");
  check_has(found.out, "UPDATE coupon SET stock = 0");
  CHECK_FALSE(has(found.out, "hush"));
  CHECK_FALSE(has(found.out, "crumbs"));
  expect(1, runs[0]["finding"]["replay"]);
}

TEST_CASE("an application that draws lots is not convicted of what they bring") {
  const std::string lots = shop("  fixed: [http: POST /lots/fixed]");
  const Json right = shell("locktest explore --preemptions=1 --strategy=fixed --format=json" + lots).run();
  CHECK(is_one_of(right["verdict"].get<std::string>(), {"ok", "inconclusive"}));
}

TEST_CASE("a race at the last unit is found where the refusal has no name") {
  const Json run = expect(1, "locktest explore --stock=20 --format=json " + shop("  late: [http: POST /late]")).run();
  check_has(run["schedule"], "earlier-requests=19");
}

TEST_CASE("a request that gets no answer is not sent again") {
  const std::string steps =
      "  mute: [http: POST /idle, http: POST /fixed-unanswered]\nobserve: SELECT stock AS rest FROM coupon";
  const Json run = expect(4, "locktest --users=4 --stock=100 --no-explore --format=json " + shop(steps)).run();
  CHECK(run["outcomes"] == Json{{"unknown", 4}});
  CHECK(run["observed"]["rest"] == 96);
}

TEST_CASE("what a background job writes convicts nobody, and hides no race") {
  const std::string file =
      shop(endpoints, "exec " LOCKTEST_SHOP "\n  env: {JOB: INSERT INTO issued (coupon) VALUES (2)}");
  CHECK(shell("locktest explore --strategy=fixed --format=json " + file).run()["verdict"] != "violated");
  expect(1, "locktest explore --strategy=broken " + file);
}

TEST_CASE("load on two copies of an application issues just the stock") {
  const Json run =
      expect(0, "locktest --users=60 --stock=50 --workers=6 --instances=2 --format=json " + shop(endpoints)).run();
  CHECK(run["outcomes"] == Json{{"success", 50}, {"sold_out", 10}});
}

TEST_CASE("commands race, and get their values as text") {
  const std::string steps =
      "  issue: [{command: [" LOCKTEST_SHOP ", /broken, '$(touch ran); touch ran'], on-exit: {2: sold_out}}]";
  expect(1, "locktest explore " + shop(steps, ""));
  CHECK_FALSE(fs::exists(scratch() / "ran"));
}

void await_end_of(const std::string& id_file) {
  const fs::path status = fs::path("/proc") / trim(read_file(id_file)) / "status";
  eventually([&] { return !fs::exists(status) || has(shell("cat " + status.string()).out, "zombie"); });
}

TEST_CASE("an application that sends no SQL here is not loaded, and its children end") {
  const std::string start = "sleep 600 & echo $! > child; exec " LOCKTEST_SHOP;
  check_has(expect(3, "locktest --strategy=idle " + shop(endpoints, start)).err, "DB_PORT");
  await_end_of("child");
}

TEST_CASE("a daemon that the application started ends too, even if it ignores SIGTERM and locktest is killed") {
  write_file("daemon.sh", "trap '' TERM; echo $$ > id; mv id daemon; exec sleep 600\n");
  for (const int signal : {SIGTERM, SIGKILL}) {
    fs::remove(scratch() / "daemon");
    Running running("exec locktest " + shop(endpoints, "setsid sh daemon.sh & exec sleep 600"));
    eventually([] { return fs::exists(scratch() / "daemon"); });
    running.signal(signal);
    running.wait();
    await_end_of("daemon");
  }
}

TEST_CASE("an application that dies shows the end of its output") {
  check_has(expect(3, "locktest --strategy=crash " + shop(endpoints)).err, "on fire");
  check_has(expect(3, "locktest " + shop(endpoints, "echo no such jar; exit 1")).err, "no such jar");
}

TEST_CASE("what cannot apply to an application is refused") {
  check_has(expect(2, "locktest --pool-size=4 " + shop(endpoints)).err, "'env'");
  check_has(expect(2, "locktest --row-lock-timeout=1s " + shop(endpoints)).err, "'env'");
  check_has(expect(2, "locktest -S nowhere.sock " + shop(endpoints)).err, "throw-away");
}

}  // namespace
}  // namespace locktest::test
