#pragma once

#include <set>

#include "mysql/server.hpp"
#include "result/evidence.hpp"

// What the server can tell about who waits for a lock. Connections are named by their ids.
namespace locktest {

struct ServerWaits {
  enum class Deadlock : uint8_t {
    none,
    possible,  // MySQL follows one blocker of each waiter, so it sees this one now or once another user has moved
    certain,   // the server is about to pick a victim
  };

  std::set<uint64_t> waiting;
  Deadlock deadlock = Deadlock::none;
};

// Reads who waits at this moment.
class WaitProbe {
 public:
  // Throws EnvironmentError that names the missing grant.
  explicit WaitProbe(mysql::Server& server);

  ServerWaits for_rows(const std::set<uint64_t>& connections);

  // A waiter that has just been granted its lock can still be among these.
  std::set<uint64_t> for_metadata_or_names();

  // Whether a connection other than this one holds the named lock.
  bool is_held_against(const std::string& name, uint64_t connection);

 private:
  ServerWaits from_performance_schema(const std::set<uint64_t>& connections);
  ServerWaits from_status(const std::set<uint64_t>& connections);

  ServerWaits from_transactions(const std::set<uint64_t>& connections);
  int64_t current_waits();

  mysql::Server& server_;
  bool has_status_ = false;
  bool has_performance_schema_ = false;
};

// The server's last deadlock, if it happened in this database and may be read.
std::vector<DeadlockMember> last_deadlock(mysql::Server& server, const std::string& database);

// From the text of SHOW ENGINE INNODB STATUS.
std::vector<DeadlockMember> parse_deadlock(std::string_view status, const std::string& database);

}  // namespace locktest
