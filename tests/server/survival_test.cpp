#include <boost/algorithm/string/replace.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/write.hpp>
#include <csignal>
#include <thread>

#include "sandbox/redis_sandbox.hpp"
#include "support/server.hpp"

namespace locktest::test {
namespace {

// One worker sleeps in the server, and the others wait for its row, a named lock or a connection.
std::string blocked() {
  return scenario(R"yaml(
setup: [CREATE TABLE t (id INT PRIMARY KEY), INSERT INTO t VALUES (1)]
strategies:
  mine:
    - one-of:
        - steps: [transaction: [SELECT id FROM t FOR UPDATE, DO SLEEP(1000)]]
        - steps: [connection: [named-lock: {timeout: 1h, steps: [sleep: 1h]}]]
invariants: [{name: always, holds: "TRUE"}])yaml");
}

TEST_CASE("a signal ends a blocked run with a partial result, its exports, and nothing left") {
  for (const int signal : {SIGINT, SIGTERM}) {
    Running running(server().command(blocked() + "--format=json --export-csv=partial.csv"));
    server().await_statement("DO SLEEP%");
    running.signal(signal);
    const Finished finished = running.wait();
    CHECK(finished.code == 128 + signal);
    CHECK(finished.run()["partial"] == true);
    CHECK(finished.run()["verdict"] == "inconclusive");
    check_has(read_file("partial.csv"), "inconclusive,true");
    server().check_no_leftovers();
  }
}

TEST_CASE("so does the time limit, and a signal during the setup") {
  check_has(server().run(5, blocked() + "--time-limit=500ms")["reason"], "the time limit of 500ms ran out");
  Running running(server().command(scenario("setup: [DO SLEEP(1000)]\nstrategies: {mine: [DO 1]}")));
  server().await_statement("DO SLEEP%");
  running.signal(SIGINT);
  CHECK(running.wait().code == 130);
  server().check_no_leftovers();
}

TEST_CASE("a closed stdout still cleans up") {
  const Finished finished =
      shell("{ (" + server().command("--users=40 --export-json=unread.json") + "); echo $? >&2; } | true");
  CHECK(finished.err == "141\n");
  CHECK(Json::accept(read_file("unread.json")));
  server().check_no_leftovers();
}

TEST_CASE("a server that dies or freezes gives exit 3 and no verdict") {
  for (const int signal : {SIGKILL, SIGSTOP}) {
    TestServer doomed;
    Running running(doomed.command(blocked()));
    doomed.await_statement("DO SLEEP%");
    doomed.signal(signal);
    const Finished finished = running.wait();
    CHECK(finished.code == 3);
    CHECK(finished.out.empty());
    check_has(finished.err, "is left on the server");
  }
}

TEST_CASE("a second signal exits at once, while the first waits for a frozen server") {
  TestServer frozen;
  Running running(frozen.command(blocked()));
  frozen.await_statement("DO SLEEP%");
  frozen.signal(SIGSTOP);
  running.signal(SIGINT);
  running.signal(SIGTERM);
  const Finished finished = running.wait();
  CHECK((finished.code == 130 || finished.code == 143));
  CHECK(finished.out.empty());
}

TEST_CASE("a Redis that dies gives exit 3") {
  const Stop stop;
  const sandbox::RedisSandbox redis(stop);
  Running running(server().command("--redis=" + shell_word(redis.endpoint().socket) +
                                   scenario("strategies: {mine: [redis-lock: [DO SLEEP(0.1)]]}")));
  server().await_statement("DO SLEEP%");
  kill(redis.process_id(), SIGKILL);
  const Finished finished = running.wait();
  CHECK(finished.code == 3);
  check_has(finished.err, "Redis");
}

TEST_CASE("a server that runs out of room gives exit 3") {
  const std::string file = scenario(R"yaml(
setup: [SET max_heap_table_size = 16384, CREATE TABLE t (text CHAR(200)) ENGINE = MEMORY]
strategies: {mine: [INSERT INTO t VALUES ('x')]})yaml");
  check_has(server().text(3, file).err, "is full");
}

// Stands before the real server and misspells GET_LOCK, so that the server itself rejects it.
class MisspellingProxy {
 public:
  using Local = boost::asio::local::stream_protocol;

  explicit MisspellingProxy(const std::string& path) : acceptor_(events_, path) {
    accept();
    thread_ = std::thread([this] { events_.run(); });
  }
  ~MisspellingProxy() {
    events_.stop();
    thread_.join();
  }
  MisspellingProxy(const MisspellingProxy&) = delete;
  MisspellingProxy& operator=(const MisspellingProxy&) = delete;

 private:
  using Socket = std::shared_ptr<Local::socket>;

  void accept() {
    const auto client = std::make_shared<Local::socket>(events_);
    acceptor_.async_accept(*client, [this, client](const boost::system::error_code& /*error*/) {
      const auto real = std::make_shared<Local::socket>(events_);
      real->connect(target_);
      relay(client, real);
      relay(real, client);
      accept();
    });
  }

  static void relay(const Socket& from, const Socket& to) {
    const auto bytes = std::make_shared<std::string>(1 << 16, '\0');
    from->async_read_some(boost::asio::buffer(*bytes), [=](boost::system::error_code error, size_t size) {
      if (error) return to->close();
      boost::asio::write(
          *to, boost::asio::buffer(boost::algorithm::replace_all_copy(bytes->substr(0, size), "GET_LOCK", "GET_LOCX")),
          error);
      relay(from, to);
    });
  }

  std::string target_ = server().socket();
  boost::asio::io_context events_;
  Local::acceptor acceptor_;
  std::thread thread_;
};

TEST_CASE("a server that rejects GET_LOCK gives exit 3, and still runs the other strategies") {
  const MisspellingProxy proxy((scratch() / "proxy").string());
  check_has(expect(3, "locktest -S proxy --users=40").err, "the server rejects GET_LOCK");
  expect(0, "locktest -S proxy --users=40 --strategy=pessimistic");
}

TEST_CASE("1200 workers run on 1200 connections") {
  const Json run = server().run(
      0, "--strategy=atomic --workers=1200 --pool-size=1200 --set coupons=200 --set work=1ms --no-explore");
  CHECK(run["success"] == 1200);
}

// A sanitizer's own memory grows.
TEST_CASE("memory does not grow with the number of users" * doctest::skip(LOCKTEST_SANITIZED != 0)) {
  const std::string file =
      scenario("strategies: {mine: [mutex: {name: 'k:user', steps: [connection: [end: success]]}]}") +
      "--no-explore --workers=4 --users=";
  const long few = server().text(5, file + "10000").peak_memory;
  CHECK(server().text(5, file + "1000000").peak_memory < few + few / 10);
}

}  // namespace
}  // namespace locktest::test
