#include "support/server.hpp"

#include <netinet/in.h>
#include <unistd.h>

#include <csignal>

#include "base/random.hpp"
#include "mysql/server.hpp"

namespace locktest::test {
namespace {

std::string server_program() {
  mysql::raise_open_file_limit();
  const char* program = std::getenv("LOCKTEST_TEST_MYSQLD");
  return program == nullptr ? "" : program;
}

// No test needs its data to outlast a crash, and waiting for the disk is a large part of their time.
Names without_durability(Names options) {
  options.insert(options.begin(), {"--innodb-flush-log-at-trx-commit=0", "--sync-binlog=0"});
  return options;
}

}  // namespace

TestServer::TestServer(const Names& extra_options)
    : sandbox_(server_program(), 1300, stop_, without_durability(extra_options)), root_(sandbox_.endpoint()) {}

std::string TestServer::command(const std::string& arguments) const {
  return fmt::format("exec locktest -S {} {}", shell_word(socket()), arguments);
}

void TestServer::await_statement(const std::string& pattern) {
  eventually([&] {
    return value("SELECT COUNT(*) FROM information_schema.processlist WHERE id <> CONNECTION_ID() AND info LIKE " +
                 mysql::quote_text(pattern)) != "0";
  });
}

void TestServer::check_no_leftovers() {
  CHECK(value("SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name LIKE 'locktest%'") == "0");
  eventually([&] { return value("SELECT COUNT(*) FROM information_schema.processlist WHERE user = 'root'") == "1"; });
}

void TestServer::signal(int number) const { kill(sandbox_.process_id(), number); }

TestServer& server() {
  static TestServer shared;
  return shared;
}

int free_port() {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(probe, reinterpret_cast<sockaddr*>(&address), size) == 0);
  getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size);
  close(probe);
  return ntohs(address.sin_port);
}

std::string scenario(const std::string& yaml) {
  return " --scenario=" + write_file("s" + unique_token() + ".yaml", yaml) + " ";
}

std::string known_case(const std::string& name) {
  return " --scenario=" + shell_word(source_file("tests/cases/" + name + ".yaml").string()) + " ";
}

std::string diagnoses(const Json& run) {
  Names parts;
  for (const auto& diagnosis : run.at("diagnoses")) {
    parts.insert(parts.end(), {diagnosis.at("cause"), diagnosis.at("remedy")});
  }
  return join(parts, "\n");
}

}  // namespace locktest::test
