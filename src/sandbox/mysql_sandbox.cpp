#include "sandbox/mysql_sandbox.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/random.hpp"
#include "mysql/connection.hpp"
#include "sandbox/data_cache.hpp"

namespace locktest::sandbox {
namespace {

namespace fs = std::filesystem;

fs::path find_server(const std::string& given) {
  if (contains(given, '/')) {
    if (access(given.c_str(), X_OK) != 0 || !fs::is_regular_file(given)) {
      throw EnvironmentError("--mysqld: {} is not a program", given);
    }
    return fs::canonical(given);
  }
  if (const auto found = find_program(given.empty() ? Names{"mysqld", "mariadbd"} : Names{given})) {
    return fs::canonical(*found);
  }
  throw EnvironmentError(
      "found no {} for a throw-away server. Install one (apt install mariadb-server-core, brew install mysql, or "
      "micromamba install -c conda-forge mysql-server), give its path with --mysqld, or name a running server with "
      "-h, -S or --defaults-file",
      given.empty() ? "mysqld or mariadbd" : given);
}

fs::path find_mariadb_installer(const fs::path& server) {
  for (const char* folder : {"bin", "scripts"}) {
    fs::path installer = server.parent_path().parent_path() / folder / "mariadb-install-db";
    if (fs::exists(installer)) return installer;
  }
  if (const auto found = find_program({"mariadb-install-db", "mysql_install_db"})) return *found;
  throw EnvironmentError("found {} but not mariadb-install-db, which makes its data directory", server.string());
}

bool accepts_connections(const mysql::Endpoint& endpoint) {
  try {
    return fs::exists(endpoint.socket) && !mysql::Connection(endpoint).lost();
  } catch (const EnvironmentError&) {
    return false;
  }
}

}  // namespace

MysqlSandbox::MysqlSandbox(const std::string& binary, int connections, const Stop& stop, const Names& extra_options)
    : binary_(find_server(binary)) {
  const DataCache cache(binary_);
  if (cache.copy_to(data())) {
    is_mariadb_ = fs::exists(data() / "aria_log_control");
    try {
      start(connections, extra_options, stop);
      return;
    } catch (const EnvironmentError&) {
      // A crash of the machine can leave the cached copy damaged.
      server_.reset();
      cache.discard();
      fs::remove_all(data());
    }
  }
  initialise(stop);
  cache.store(data());
  start(connections, extra_options, stop);
}

mysql::Endpoint MysqlSandbox::retire_root() const {
  mysql::Endpoint keeper{
      .socket = home_.socket().string(), .user = "locktest_keeper", .password = unique_token() + unique_token()};
  mysql::Connection root(endpoint());
  root.run(fmt::format("CREATE USER {}@localhost IDENTIFIED BY '{}'", keeper.user, keeper.password));
  root.run(fmt::format("GRANT ALL ON *.* TO {}@localhost WITH GRANT OPTION", keeper.user));
  mysql::Connection connection(keeper);
  for (const auto& host : connection.run("SELECT host FROM mysql.user WHERE user = 'root'").column()) {
    connection.run("DROP USER root@" + mysql::quote_text(host));
  }
  return keeper;
}

Names MysqlSandbox::command(const Names& options) const {
  Names words{binary_.string(), "--no-defaults", "--datadir=" + data().string(), "--tmpdir=" + home_.path().string(),
              "--character-set-server=utf8mb4"};
  if (geteuid() == 0) words.emplace_back("--user=root");
  if (is_mariadb_) {
    words.emplace_back("--innodb-log-file-size=32M");
  } else {
    // No keys are made, since making them is slow and a private socket needs none.
    words.insert(words.end(),
                 {"--collation-server=utf8mb4_0900_ai_ci", "--loose-innodb-redo-log-capacity=32M", "--loose-mysqlx=OFF",
                  "--loose-auto-generate-certs=OFF", "--loose-sha256-password-auto-generate-rsa-keys=OFF",
                  "--loose-caching-sha2-password-auto-generate-rsa-keys=OFF"});
  }
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

void MysqlSandbox::initialise(const Stop& stop) {
  Process({binary_.string(), "--no-defaults", "--version"}, home_).wait_for_success(stop);
  is_mariadb_ = read_text(home_.path() / "log", 1).find("MariaDB") != std::string::npos;
  if (!is_mariadb_) return Process(command({"--initialize-insecure"}), home_).wait_for_success(stop);

  // The installer is a shell script that splits paths at spaces, so it is given relative ones.
  Names words{"env",
              "TMPDIR=.",
              find_mariadb_installer(binary_).string(),
              "--no-defaults",
              "--datadir=./data",
              "--auth-root-authentication-method=normal",
              "--skip-test-db",
              "--skip-name-resolve",
              "--force",  // also where the host's name cannot be looked up
              "--innodb-log-file-size=32M"};
  if (geteuid() == 0) words.emplace_back("--user=root");
  Process(words, home_).wait_for_success(stop);
}

void MysqlSandbox::start(int connections, const Names& extra_options, const Stop& stop) {
  constexpr int spare_connections = 150;  // closed ones linger for a moment
  Names options{"--skip-networking", "--socket=" + home_.socket().string(), "--pid-file=server.pid",
                "--secure-file-priv=" + home_.path().string(),
                fmt::format("--max-connections={}", connections + spare_connections)};
  // With no file for each table, making and emptying one is much quicker. A dump's server trusted its functions.
  options.insert(options.end(), {"--loose-innodb-file-per-table=OFF", "--loose-log-bin-trust-function-creators=ON"});
  // Clearing these tables of performance_schema is a seventh of MySQL's start.
  for (const char* table : {"error", "digests", "events-statements-history-long", "events-waits-history-long",
                            "events-stages-history-long", "events-transactions-history-long"}) {
    if (!is_mariadb_) options.push_back(fmt::format("--loose-performance-schema-{}-size=0", table));
  }
  options.insert(options.end(), extra_options.begin(), extra_options.end());
  server_.emplace(command(options), home_);
  server_->wait_until([this] { return accepts_connections(endpoint()); }, stop);
}

}  // namespace locktest::sandbox
