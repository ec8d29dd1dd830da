#include "cli/axis.hpp"
#include "mysql/endpoint.hpp"
#include "support/command.hpp"

namespace locktest::test {
namespace {

TEST_CASE("a wrong command exits 2 with its cause, before any server starts") {
  const std::vector<std::pair<std::string, std::string>> commands{
      {"--user=1200", "did you mean --users=1200?"},
      {"--pool-siz=3", "did you mean --pool-size?"},
      {"--strategy=named-spilt", "did you mean 'named-split'?"},
      {"--scenario=cupon", "did you mean 'coupon'?"},
      {"compar", "did you mean 'compare'?"},
      {"--strategy=unique", "built-in scenarios that have it: subscription"},
      {"--strategy=none,atomic", "'locktest compare' runs several"},
      {"--set stok=1", "did you mean 'stock'?"},
      {"--stock=many", "takes a number"},
      {"--users=", "empty value"},
      {"--users=0", "from 1 to"},
      {"--workers=10001", "from 1 to 10000"},
      {"--pool-size=10001", "from 1 to 10000"},
      {"--rate=2000000", "to 1000000 a second"},
      {"--lock-timeout=3", "a number and a unit"},
      {"--row-lock-timeout=1500ms", "steps of 1s"},
      {"--fault kill-holdr=0.1", "did you mean 'kill-holder'?"},
      {"--fault kill-holder=5", "probability from 0 to 1"},
      {"-P 3306", "name it with -h"},
      {"--format=yaml", "no format 'yaml'"},
      {"--export-json=nowhere/out.json", "cannot write"},
      {"--export-json=out --export-csv=./out", "would overwrite"},
      {"--threshold 'p98<1s'", "no metric 'p98'"},
      {"compare --expect ok", "say which"},
      {"--expect none=violated", "does not run 'none'"},
      {"explore --latency=1ms", "no effect on explore"},
      {"--fault kill-holder", "give a probability"},
      {"explore --users=1200", "1 to 8 users"},
      {"sweep", "needs an axis"},
      {"sweep --vary worker=1,2", "did you mean 'workers'?"},
      {"sweep --vary workers=4,8 --vary instances=1,8", "8 instances need"},
      {"sweep --vary workers=1..200 --vary pool-size=1..200", "limit of 10000 points"},
  };
  for (const auto& [arguments, message] : commands) {
    const Finished finished = expect(2, "TMPDIR=/nonexistent locktest " + arguments);
    check_has(finished.err, message);
    CHECK(finished.out.empty());
  }
}

TEST_CASE("a password is not repeated, even after a misspelt option") {
  for (const std::string arguments : {"--pasword=hunter2", "--pasword hunter2", "-phunter2",
                                      "--redis=:hunter2@host:port", "-h 127.0.0.1 -Phunter2"}) {
    CHECK_FALSE(has(expect(2, "locktest " + arguments).err, "hunter2"));
  }
}

TEST_CASE("the commands that need no server") {
  check_has(expect(0, "locktest --help").out, "locktest --strategy=named-split --users=1200");
  check_has(expect(0, "locktest --version").out, "locktest 2.");
  check_has(expect(0, "locktest list").out, "named-same-connection");
  check_has(expect(0, "locktest list --scenario=transfer").out, "as-they-come");
  write_file("complete.sh", expect(0, "locktest completion bash").out +
                                "COMP_WORDS=(locktest --strategy = pess) COMP_CWORD=3; _locktest; echo $COMPREPLY");
  CHECK(expect(0, "bash complete.sh").out == "pessimistic\n");
}

TEST_CASE("an axis takes lists and ranges") {
  CHECK(cli::parse_axis("workers=1, 10..35:10").values == Names{"1", "10", "20", "30"});
  CHECK(cli::parse_axis("latency=0..1ms:500us").values == Names{"0", "500us", "1ms"});
  CHECK(cli::parse_axis("p=0.1..0.3:0.1").values == Names{"0.1", "0.2", "0.3"});
  for (const char* wrong : {"workers", "a=5..1", "a=1..5:0", "a=1,,2", "a=1,1"}) {
    check_has(refusal([&] { cli::parse_axis(wrong); }), "--vary");
  }
}

TEST_CASE("an option file is read as the mysql client reads it") {
  write_file("my.cnf",
             "\xEF\xBB\xBF[mysqld]\r\nport=1\r\n[client]\r\nhost = db # "
             "comment\r\npassword=\"a#b\\\\c\"\r\nssl_mode=REQUIRED\r\n");
  const mysql::Endpoint endpoint = mysql::make_endpoint(mysql::read_option_file(scratch() / "my.cnf"));
  CHECK(endpoint.address() == "db:3306");
  CHECK(endpoint.password == "a#b\\c");
  CHECK(endpoint.ssl_mode == mysql::SslMode::required);
}

}  // namespace
}  // namespace locktest::test
