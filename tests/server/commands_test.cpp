#include <csignal>

#include "sandbox/process.hpp"
#include "support/server.hpp"

namespace locktest::test {
namespace {

std::string hostile_scenario() {
  return scenario(R"yaml(
description: <script>document.title = 'ran'</script>
strategies:
  "=1+1 <img src=x onerror=\"document.title='ran'\"> | *b* ]]>": ["SELECT '<b>&' AS `<i>`", sleep: 20ms]
  plain: [sleep: 20ms]
observe: SELECT CONCAT('@SUM(A1),"', CHAR(27, 10 USING utf8mb4)) AS note, X'FF' AS bytes
invariants: [{name: "</td>[link](http://x)", holds: "FALSE"}]
)yaml") + "--users=4 ";
}

TEST_CASE("compare takes turns, counts verdicts and names the winner") {
  const Finished finished =
      server().text(0, "compare --strategy=none,atomic --users=100 --runs=2 --export-json=compare.json");
  check_has(finished.out, "violated in 2 of 2");
  check_has(finished.out, "Fastest that stayed right: atomic");
  Names order;
  const Json report = Json::parse(read_file("compare.json"));
  for (const auto& run : report["runs"]) {
    order.push_back(run["strategy"]);
    CHECK(run["observed"]["issued"] == 100);
  }
  CHECK(order == Names{"none", "atomic", "none", "atomic"});
}

TEST_CASE("compare tells of a misused lock that did no harm") {
  const std::string file = scenario(R"yaml(
strategies: {mine: [mutex: [sleep: 50ms]], other: [sleep: 50ms]}
invariants: [{name: nothing to break, holds: "TRUE"}]
)yaml");
  check_has(server().text(0, "compare --users=8 --workers=4 --instances=2 " + file).out,
            "a lock that another still held");
}

TEST_CASE("a sweep of two axes shows the cliff as a matrix") {
  const Finished finished = server().text(0,
                                          "sweep --strategy=named-single --users=60 --set work=2ms --vary workers=4,5 "
                                          "--vary pool-size=4..6 --export-csv=sweep.csv");
  Names verdicts;
  for (const auto& word : split(one_line(finished.out.substr(0, finished.out.find("Each cell"))), ' ')) {
    if (is_one_of(word, {"ok", "degraded"})) verdicts.push_back(word);
  }
  CHECK(verdicts == Names{"degraded", "ok", "ok", "degraded", "degraded", "ok"});
  check_has(finished.out, "skipped");
  CHECK(split(trim(read_file("sweep.csv")), '\n').size() == 7);
}

TEST_CASE("a sweep keeps its finished points when one fails or it is interrupted") {
  const std::string file = scenario(
      "parameters: {n: 0}\nsetup: [CREATE TABLE t (n TINYINT), 'INSERT INTO t VALUES (:n)']\nstrategies: {mine: [DO "
      "SLEEP(:n)]}");
  const Json failed = server().report(2, "sweep --users=2 --vary n=0,1000 " + file);
  CHECK(failed["runs"].size() == 1);
  CHECK(failed["partial"] == true);

  Running sweep(server().command("sweep --users=2 --vary n=0,100 --export-json=kept.json " + file));
  server().await_statement("DO SLEEP(100)");
  sweep.signal(SIGINT);
  CHECK(sweep.wait().code == 130);
  CHECK(Json::parse(read_file("kept.json"))["runs"][0]["success"] == 2);
}

TEST_CASE("gates decide the exit code") {
  const std::string small = " --users=60 --stock=50 --no-explore --set work=1ms";
  check_has(server().text(0, "--strategy=none --expect violated" + small).out, "passed  expect violated");
  check_has(server().text(1, "--strategy=none --expect ok" + small).out, "MISSED  expect ok (violated)");
  check_has(server().text(0, "--threshold 'sold_out=10' --threshold 'p99<10m'" + small).out,
            "passed  sold_out=10 (10)");
  check_has(
      server().text(4, "compare --strategy=atomic,mutex --threshold 'p50<1us' --export-junit=gates.xml" + small).out,
      "MISSED p50<1us");
  check_has(read_file("gates.xml"), R"(tests="2" failures="2")");
}

TEST_CASE("users' text stays text in every format") {
  const Finished finished = server().text(
      1,
      "compare " + hostile_scenario() +
          "--export-json=h.json --export-csv=h.csv --export-markdown=h.md --export-junit=h.xml --export-html=h.html");
  CHECK(Json::parse(read_file("h.json"))["runs"][0]["observed"] ==
        Json{{"note", "@SUM(A1),\"\x1b\n"}, {"bytes", "0xFF"}});
  check_has(read_file("h.csv"), ",\"'=1+1 <img");
  check_has(read_file("h.csv"), ",\"'@SUM(A1),\"\"");
  check_has(read_file("h.md"), R"(\| \*b\* \]\]&gt;)");
  for (const auto& markup : {read_file("h.md"), read_file("h.xml"), read_file("h.html")}) {
    for (const char* raw : {"<img", "<script", "]]>", "</td>[", "\x1b"}) CHECK_FALSE(has(markup, raw));
  }
  CHECK_FALSE(has(finished.out, "\x1b"));
}

TEST_CASE("a finding is in every export") {
  const std::string schedule = server().run(
      1, "explore --strategy=named-naive --export-markdown=f.md --export-junit=f.xml --export-html=f.html")["schedule"];
  for (const char* name : {"f.md", "f.xml", "f.html"}) {
    check_has(read_file(name), "the lock is released before COMMIT");
    check_has(read_file(name), schedule);
  }
}

// CI installs Chromium, so there its absence is a failure.
TEST_CASE("in Chromium the page fits a phone, follows dark mode, and loads and runs nothing" *
          doctest::skip(!sandbox::find_program({"chromium"}) && std::getenv("CI") == nullptr)) {
  static_cast<void>(
      server().text(1, "sweep --vary workers=2,4 --vary pool-size=1,2 --export-html=page.html" + hostile_scenario()));
  write_file("frame.html", R"(<iframe src="page.html" style="width:360px;color-scheme:light"></iframe>
<iframe src="page.html" style="width:360px;color-scheme:dark"></iframe>
<script>onload = () => { document.body.append([0, 1].map(i => {
  const page = frames[i].document;
  return [frames[i].getComputedStyle(page.body).backgroundColor, page.documentElement.scrollWidth <= 360, page.title != 'ran',
          page.querySelectorAll('[src], [href], script').length, page.querySelectorAll('path.dot').length,
          page.querySelector('polyline').getBoundingClientRect().width > 100].join(' ');
}).join(' / ')); };</script>)");
  const Finished browser = expect(
      0, R"(chromium --headless $([ $(id -u) = 0 ] && echo --no-sandbox) --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync --user-data-dir=profile --allow-file-access-from-files --dump-dom frame.html)");
  check_has(browser.out, "rgb(255, 255, 255) true true 0 4 true / rgb(17, 21, 26) true true 0 4 true");
}

}  // namespace
}  // namespace locktest::test
