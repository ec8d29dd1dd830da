#include "mysql/server.hpp"

#include <sys/resource.h>

namespace locktest::mysql {
namespace {

using namespace std::chrono_literals;

// One of our connections may be idle for a whole run. The character set is named again because a server can be set
// to ignore the one in the handshake.
// A statement timeout would end a wait for a lock.
std::string session_basics(const ServerFacts& server) {
  return fmt::format("SET NAMES utf8mb4, SESSION autocommit = 1, SESSION wait_timeout = 2000000, SESSION {} = 0",
                     server.is_mariadb ? "max_statement_time" : "max_execution_time");
}

ServerFacts read_facts(Connection& connection) {
  const Reply& reply = connection.run("SELECT VERSION(), @@character_set_server");
  const std::string& version = reply.at(0, 0).data;
  ServerFacts facts{.is_mariadb = version.find("MariaDB") != std::string::npos,
                    .version = split_once(version, '-').first,
                    .defaults_to_utf8mb4 = reply.at(0, 1).data == "utf8mb4",
                    .tls = connection.uses_tls()};
  connection.run(session_basics(facts));
  facts.isolation = lower(
      connection.run(facts.is_mariadb ? "SELECT @@tx_isolation" : "SELECT @@transaction_isolation").at(0, 0).data);
  return facts;
}

}  // namespace

Server::Server(Endpoint endpoint, Stop& stop)
    : endpoint_(Connection::settle_tls(std::move(endpoint))),
      working_(endpoint_),
      keeper_(endpoint_, {.patience = patience}),
      on_stop_(stop, [this] { sever_all(); }) {
  facts_ = read_facts(keeper_);
  watchdog_ = std::thread([this] { watch(); });
}

Server::~Server() {
  {
    const std::lock_guard guard(mutex_);
    closing_ = true;
  }
  closed_.notify_all();
  watchdog_.join();
}

void Server::work_in(const std::string& database, const std::string& user, const std::string& password) {
  database_ = database;
  if (user.empty()) return;
  working_.user = user;
  working_.password = password;
}

std::unique_ptr<Connection> Server::connect(bool counts_changed_rows) {
  check_alive();
  auto connection =
      std::make_unique<Connection>(working_, Connection::Options{database_, std::nullopt, counts_changed_rows});
  connection->before_close = [this](Connection& closing) {
    const std::lock_guard guard(mutex_);
    open_.erase(&closing);
    if (closing.lost()) unsettled_.insert(closing.id());
  };
  {
    const std::lock_guard guard(mutex_);
    open_.insert(connection.get());
  }
  check_alive();
  connection->run(session_basics(facts_));
  connection->ask_id();
  return connection;
}

void Server::count_on_one_thread(Connection& connection) const {
  if (!facts_.is_mariadb) connection.attempt("SET innodb_parallel_read_threads = 1");
}

Reply Server::ask(std::string_view sql) {
  std::unique_lock keeper_guard(keeper_mutex_);
  Reply reply = keeper_.attempt(sql, Connection::all_rows);
  keeper_guard.unlock();
  if (reply.error && keeper_.lost()) {
    {
      const std::lock_guard guard(mutex_);
      if (failure_.empty()) failure_ = reply.error->text();
    }
    sever_all();
    check_alive();
  }
  return reply;
}

void Server::sever_all() {
  const std::lock_guard guard(mutex_);
  for (Connection* connection : open_) connection->sever();
}

void Server::settle() {
  std::unique_lock guard(mutex_);
  std::set<uint64_t> lost = std::exchange(unsettled_, {});
  for (const Connection* connection : open_) {
    if (connection->lost()) lost.insert(connection->id());
  }
  guard.unlock();

  // They are all told first, since one may wait for another.
  std::erase_if(lost, [this](uint64_t id) { return !send_kill("KILL", id); });
  for (const uint64_t id : lost) kill(id);
}

// Behind a proxy or a balancer, a number alone could be another client's.
bool Server::is_ours(uint64_t id) {
  return ask(fmt::format("SELECT 1 FROM information_schema.processlist WHERE id = {} AND db = {}", id,
                         quote_text(database_)))
             .count > 0;
}

bool Server::send_kill(std::string_view command, uint64_t id) {
  if (!is_ours(id)) return false;
  constexpr unsigned already_gone = 1094;
  const Reply reply = ask(fmt::format("{} {}", command, id));
  if (reply.error && reply.error->code != already_gone) {
    throw EnvironmentError("the server refuses {} of locktest's own connection: {}", command, reply.error->text());
  }
  return true;
}

void Server::kill(uint64_t id) {
  constexpr auto longest_rollback = 60s;
  const auto deadline = RealClock::now() + longest_rollback;
  for (bool lingers = send_kill("KILL", id); lingers; lingers = is_ours(id)) {
    if (RealClock::now() > deadline) {
      throw EnvironmentError("the server has not ended a killed session after {}", format_duration(longest_rollback));
    }
    std::this_thread::sleep_for(200us);
  }
}

void Server::check_alive() const {
  const std::lock_guard guard(mutex_);
  if (failure_.empty()) return;
  throw EnvironmentError("the server at {} went away or was silent for {}: {}", endpoint_.address(),
                         format_duration(patience), failure_);
}

void Server::check_capacity(int pooled_connections) {
  const int64_t needed = pooled_connections + own_connections;
  const Reply limits = ask("SELECT @@max_connections, @@session.max_user_connections");
  const Reply connected = ask("SHOW GLOBAL STATUS LIKE 'Threads_connected'");
  const int64_t others = connected.error ? 0 : connected.integer(0, 1) - 1;
  const std::string need = fmt::format("this run needs {} connections ({} in pools, {} for locktest)", needed,
                                       pooled_connections, own_connections);
  if (!limits.error && needed + others > limits.integer(0, 0)) {
    throw EnvironmentError("{}, but max_connections is {} and {} are in use; shrink the pools or raise it", need,
                           limits.integer(0, 0), others);
  }
  if (!limits.error && limits.integer(0, 1) > 0 && needed > limits.integer(0, 1)) {
    throw EnvironmentError("{}, but this account's max_user_connections is {}", need, limits.integer(0, 1));
  }
}

void Server::watch() {
  std::unique_lock guard(mutex_);
  while (failure_.empty() && !closed_.wait_for(guard, 1s, [this] { return closing_; })) {
    guard.unlock();
    try {
      ask("DO 0");
    } catch (const EnvironmentError&) {
      return;  // ask() has noted it for the threads that can act on it
    }
    guard.lock();
  }
}

void raise_open_file_limit() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  constexpr rlim_t plenty = 60'000;  // macOS refuses an unlimited number
  files.rlim_cur = std::max(files.rlim_cur, std::min(files.rlim_max, plenty));
  setrlimit(RLIMIT_NOFILE, &files);
}

void check_open_file_limit(int pooled_connections, int other_files) {
  constexpr int spare_files = 24;
  const int needed = pooled_connections + own_connections + other_files + spare_files;
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= static_cast<rlim_t>(needed)) return;
  throw EnvironmentError(
      "this run needs {} open files, {} of them for the pools, but the open-file limit is {}; raise it with ulimit -n",
      needed, pooled_connections, files.rlim_cur);
}

}  // namespace locktest::mysql
