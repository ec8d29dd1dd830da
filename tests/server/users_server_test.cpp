#include <csignal>

#include "redis/client.hpp"
#include "sandbox/redis_sandbox.hpp"
#include "support/renumbering_proxy.hpp"
#include "support/server.hpp"

namespace locktest::test {
namespace {

const char* const quick = " --users=40 --set work=1ms ";

TEST_CASE("the scratch database is dropped, unless it is kept with the load's data") {
  const std::string kept = server().report(0, std::string(quick) + "--keep")["server"]["kept_database"];
  CHECK(server().value("SELECT COUNT(*) FROM " + kept + ".issued_coupon") == "40");
  server().sql("DROP DATABASE " + kept);
  CHECK(server().run(0, quick)["success"] == 40);
  server().check_no_leftovers();
}

TEST_CASE("the application's lock of the same name is not met") {
  CHECK(server().value("SELECT GET_LOCK('coupon_1', 0)") == "1");
  CHECK(server().run(0, quick)["success"] == 40);
  CHECK(server().value("SELECT RELEASE_LOCK('coupon_1')") == "1");
}

TEST_CASE("a limited account lends an empty database, which is claimed and left empty") {
  server().sql("CREATE DATABASE lent");
  server().sql("CREATE USER limited@localhost IDENTIFIED BY 'hunter2'");
  server().sql("GRANT ALL ON lent.* TO limited@localhost");
  const std::string account = "-u limited -phunter2 ";
  const auto tables = [] {
    return server().value("SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'lent'");
  };
  check_has(server().text(3, account).err, "--database");

  const Json run = server().run(5, account + "-D lent" + quick);
  check_has(run["reason"], "GRANT PROCESS ON *.* TO 'limited'@'localhost'");
  check_has(server().text(3, "explore -D lent " + account).err, "GRANT PROCESS");
  CHECK(tables() == "0");

  server().sql("GRANT PROCESS ON *.* TO limited@localhost");
  const Finished found = server().text(4, "explore -D lent --format=json " + account + known_case("lock-order"));
  CHECK_FALSE(has(found.out + found.err, "hunter2"));

  Running first(server().command(account + "-D lent " + scenario("strategies: {mine: [DO SLEEP(100)]}")));
  server().await_statement("DO SLEEP%");
  check_has(server().text(3, account + "-D lent").err, "another locktest is using");
  first.signal(SIGTERM);
  CHECK(first.wait().code == 143);

  server().sql("CREATE TABLE lent.precious (n INT)");
  check_has(server().text(3, account + "-D lent").err, "is not empty");
  CHECK(tables() == "1");
}

TEST_CASE("a refused login, a missing privilege and a read-only server exit 3 with no verdict") {
  server().sql("CREATE USER reader@localhost");
  server().sql("GRANT SELECT, INSERT, CREATE, DROP ON `locktest\\_%`.* TO reader@localhost");
  const auto refused = [](const std::string& arguments, const std::string& cause) {
    const Finished finished = server().text(3, arguments);
    check_has(finished.err, cause);
    CHECK(finished.out.empty());
    CHECK_FALSE(has(finished.err, "hunter2"));
  };
  refused("-u reader -phunter2", "Access denied");
  refused("-u reader", "UPDATE command denied");
  server().sql("SET GLOBAL read_only = 1");
  refused("-u reader", "read-only");
  server().sql("SET GLOBAL read_only = 0");
  server().check_no_leftovers();
}

TEST_CASE("a table that others make in a lent database during the run is left") {
  server().sql("CREATE DATABASE borrowed");
  Running running(server().command("-D borrowed --strategy=atomic --no-explore --rate=50 --duration=2s"));
  eventually([] {
    return server().value(
               "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'borrowed' AND table_name = "
               "'issued_coupon'") == "1" &&
           server().value("SELECT COUNT(*) > 0 FROM borrowed.issued_coupon") == "1";
  });
  server().sql("CREATE TABLE borrowed.theirs (id INT PRIMARY KEY)");
  running.wait();
  CHECK(server().value(
            "SELECT GROUP_CONCAT(table_name) FROM information_schema.tables WHERE table_schema = 'borrowed'") ==
        "theirs");
  server().sql("DROP DATABASE borrowed");
}

TEST_CASE("a server's own SQL mode does not change the verdict") {
  server().sql("SET GLOBAL sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'");
  CHECK(server().run(0, quick)["success"] == 40);
  CHECK(server().run(1, "explore --strategy=none")["verdict"] == "violated");
  server().sql("SET GLOBAL sql_mode = DEFAULT");
}

TEST_CASE("a server that insists on primary keys, or adds its own, can be searched") {
  const Names settings = server().is_mariadb() ? Names{"innodb_force_primary_key"}
                                               : Names{"sql_require_primary_key", "sql_generate_invisible_primary_key"};
  for (const auto& setting : settings) {
    CAPTURE(setting);
    server().sql("SET GLOBAL " + setting + " = ON");
    CHECK(server().run(1, "explore --strategy=none")["verdict"] == "violated");
    CHECK(server().run(0, "explore --strategy=skip-locked")["exhausted"] == true);
    server().sql("SET GLOBAL " + setting + " = OFF");
  }
}

TEST_CASE("a server's limit on statements does not end a wait for a lock") {
  const std::string limit = server().is_mariadb() ? "max_statement_time" : "max_execution_time";
  server().sql("SET GLOBAL " + limit + (server().is_mariadb() ? " = 0.05" : " = 50"));
  CHECK(server().run(0, "--strategy=pessimistic --users=3 --set work=200ms --no-explore")["success"] == 3);
  server().sql("SET GLOBAL " + limit + " = 0");
}

TEST_CASE("passwords cannot be read from the list of processes") {
  server().sql("CREATE USER watched@localhost IDENTIFIED BY 'hunter2'");
  server().sql("GRANT ALL ON *.* TO watched@localhost");
  for (const std::string password : {"-phunter2", "--password=hunter2"}) {
    Running running("echo $$ > id; " + server().command("-u watched --redis=:hunter2@127.0.0.1:1 " + password +
                                                        scenario("strategies: {mine: [DO SLEEP(100)]}")));
    server().await_statement("DO SLEEP%");
    const std::string listed = expect(0, "ps -ww -o args= -p $(cat id)").out;
    check_has(listed, "watched");
    CHECK_FALSE(has(listed, "hunter2"));
    running.signal(SIGTERM);
    running.wait();
    server().check_no_leftovers();
  }
  CHECK_FALSE(has(shell("locktest --password= hunter2").err, "hunter2"));
}

TEST_CASE("behind a proxy that numbers connections itself, a fault kills no other session") {
  mysql::Connection bystander(mysql::Endpoint{.socket = server().socket()});
  bystander.ask_id();
  const RenumberingProxy proxy(server().socket(), scratch() / "proxy.sock", static_cast<uint32_t>(bystander.id()));
  const Json run =
      shell("locktest -S proxy.sock --strategy=pessimistic --fault kill-holder=0.5 --no-explore --format=json" +
            std::string(quick))
          .run();
  CHECK(run["evidence"]["holder_killed"] > 0);
  CHECK(run["outcomes"]["connection_lost"] == run["evidence"]["holder_killed"]);
  CHECK_FALSE(bystander.attempt("DO 0").error);
}

TEST_CASE("pools that do not fit are refused with the numbers") {
  check_has(server().text(3, "--pool-size=5000").err,
            "needs 5013 connections (5010 in pools, 3 for locktest), but max_connections is 1450");
  check_has(expect(3, "ulimit -n 100; " + server().command("--pool-size=200")).err, "the open-file limit is 100");
}

TEST_CASE("an option file names the server, but cannot choose the database or run a command") {
  write_file("my.cnf", "[client]\nsocket=" + server().socket() +
                           "\ndatabase=mysql\nlocal-infile=1\ninit-command=CREATE DATABASE locktest_planted\n");
  expect(0, std::string("locktest --defaults-file=my.cnf") + quick);
  server().check_no_leftovers();
}

TEST_CASE("TLS and the server's default password method work, and REQUIRED never falls back") {
  for (const std::string name : {"good", "other"}) {
    expect(0, fmt::format(
                  "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost -keyout {0}.key -out {0}.pem",
                  name));
  }
  const auto with_server = [&](Names options, const std::function<void(const std::string&)>& test) {
    const std::string port = std::to_string(free_port());
    options.insert(options.end(), {"--skip-networking=0", "--bind-address=127.0.0.1", "--port=" + port});
    TestServer tcp(options);
    tcp.sql("CREATE USER app@localhost IDENTIFIED BY 'hunter2'");
    tcp.sql("GRANT ALL ON *.* TO app@localhost");
    test("MYSQL_PWD=hunter2 locktest -h localhost -u app --format=json --no-explore -P " + port + quick);
  };
  const auto uses_tls = [](const std::string& command) { return expect(0, command).json()["server"]["tls"] == true; };
  with_server({"--ssl-cert=" + (scratch() / "good.pem").string(), "--ssl-key=" + (scratch() / "good.key").string()},
              [&](const std::string& command) {
                for (const char* mode :
                     {"", "--ssl-mode=REQUIRED", "--ssl-ca=good.pem", "--ssl-mode=VERIFY_IDENTITY --ssl-ca=good.pem"}) {
                  CHECK(uses_tls(command + mode));
                }
                check_has(expect(3, command + "--ssl-mode=VERIFY_CA --ssl-ca=other.pem").err, "cannot connect");
              });
  with_server({"--loose-caching-sha2-password-auto-generate-rsa-keys=ON"}, [&](const std::string& command) {
    CHECK_FALSE(uses_tls(command));
    CHECK(expect(3, command + "--ssl-mode=REQUIRED").out.empty());
    write_file("tls.cnf", "[client]\nuser=app\nssl-mode=REQUIRED\n");
    CHECK(expect(3, command + "--defaults-file=tls.cnf").out.empty());
  });
}

TEST_CASE("a user's Redis takes a password, and keeps only its own keys") {
  const Stop stop;
  const std::string port = std::to_string(free_port());
  const sandbox::RedisSandbox own(stop, {"--bind", "127.0.0.1", "--port", port, "--requirepass", "hunter2"});
  redis::Client client(redis::parse_endpoint(":hunter2@127.0.0.1:" + port));
  client.call({"SET", "coupon_1", "the application's"});
  const std::string option = " --redis=:hunter2@127.0.0.1:" + port;
  const Finished finished = server().text(1, "--strategy=redis-naive" + option + quick);
  CHECK_FALSE(has(finished.out + finished.err, "hunter2"));
  check_has(server().text(3, "--strategy=redis --redis=:wrong@127.0.0.1:" + port).err, "did not accept the password");

  Running holding(server().command(option + scenario("strategies: {mine: [redis-lock: [DO SLEEP(100)]]}")));
  server().await_statement("DO SLEEP%");
  CHECK(client.call({"DBSIZE"}).integer > 1);
  holding.signal(SIGINT);
  CHECK(holding.wait().code == 130);
  CHECK(client.call({"DBSIZE"}).integer == 1);
}

TEST_CASE("a Redis URL may name a database, and a cluster of one shard serves") {
  const Stop stop;
  for (const std::string cluster : {"no", "yes"}) {
    const std::string port = std::to_string(free_port());
    const sandbox::RedisSandbox own(stop, {"--bind", "127.0.0.1", "--port", port, "--cluster-enabled", cluster,
                                           "--cluster-port", std::to_string(free_port())});
    redis::Client client(own.endpoint());
    if (cluster == "yes") {
      client.call({"CLUSTER", "ADDSLOTSRANGE", "0", "16383"});
      eventually([&] { return has(client.call({"CLUSTER", "INFO"}).text, "cluster_state:ok"); });
    }
    const std::string url = fmt::format("redis://127.0.0.1:{}/{}", port, cluster == "yes" ? 0 : 3);
    CHECK(server().run(0, "--strategy=redis-fenced --redis=" + url + quick)["success"] == 40);
    CHECK(has(client.call({"INFO", "commandstats"}).text, "cmdstat_select") == (cluster == "no"));
  }
}

TEST_CASE("without a Redis, only its strategies are unavailable") {
  // No throw-away Redis can start without a temporary folder.
  const std::string command = "export TMPDIR=/nonexistent; " + server().command(quick);
  const Json report = expect(0, command + "compare --strategy=atomic,redis --format=json").json();
  CHECK(report["runs"].size() == 1);
  CHECK(report["unavailable"].contains("redis"));
  expect(3, command + "--strategy=redis");
  expect(3, command + "compare --strategy=atomic,redis --expect redis=ok");
}

}  // namespace
}  // namespace locktest::test
