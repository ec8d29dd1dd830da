#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "base/stop.hpp"
#include "mysql/connection.hpp"

namespace locktest::mysql {

struct ServerFacts {
  bool is_mariadb = false;
  std::string version;
  std::string isolation;  // such as "repeatable-read"
  bool defaults_to_utf8mb4 = false;
  bool tls = false;
};

// A server in use. It knows every connection to it, so that none stays blocked once the server has died or frozen,
// or locktest has been told to stop.
class Server {
 public:
  static constexpr std::chrono::seconds patience{8};

  // Throws EnvironmentError.
  Server(Endpoint endpoint, Stop& stop);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // Later connections are to this database, and if a user is given, of that account.
  void work_in(const std::string& database, const std::string& user = "", const std::string& password = "");
  std::unique_ptr<Connection> connect(bool counts_changed_rows = false);
  // Several threads take ten times as long to count a small table.
  void count_on_one_thread(Connection& connection) const;

  // A quick statement on the one connection that is never severed. Any thread may call it.
  Reply ask(std::string_view sql);

  void sever_all();

  // Both take the id of one of our connections, and do nothing unless the server shows it in our database. The first
  // returns once its session has ended; the second ends only its statement.
  void kill(uint64_t id);
  void cancel(uint64_t id) { send_kill("KILL QUERY", id); }
  // Returns once the server has ended the sessions of our lost connections, with their transactions and locks.
  void settle();

  // Throws EnvironmentError if the server has stopped answering.
  void check_alive() const;

  // Throws EnvironmentError unless the server can take that many more connections.
  void check_capacity(int pooled_connections);

  [[nodiscard]] const ServerFacts& facts() const { return facts_; }
  // With the account that connect() uses.
  [[nodiscard]] const Endpoint& endpoint() const { return working_; }

 private:
  void watch();
  bool is_ours(uint64_t id);
  bool send_kill(std::string_view command, uint64_t id);

  Endpoint endpoint_;
  Endpoint working_;
  std::string database_;
  ServerFacts facts_;
  std::mutex keeper_mutex_;
  Connection keeper_;

  mutable std::mutex mutex_;
  std::set<Connection*> open_;
  std::set<uint64_t> unsettled_;
  std::string failure_;
  bool closing_ = false;
  std::condition_variable closed_;

  Stop::Callback on_stop_;
  std::thread watchdog_;
};

// Connections beyond the pools: the keeper, the scratch database's, and the one that loads the setup.
constexpr int own_connections = 3;

// Lets this process and its children open as many files as the hard limit allows.
void raise_open_file_limit();

// Throws EnvironmentError unless this process can open that many.
void check_open_file_limit(int pooled_connections, int other_files);

}  // namespace locktest::mysql
