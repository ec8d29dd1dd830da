#pragma once

#include <optional>

#include "application/installation.hpp"
#include "cli/plan.hpp"
#include "database/database.hpp"
#include "sandbox/mysql_sandbox.hpp"
#include "sandbox/redis_sandbox.hpp"
#include "subject/subject.hpp"

namespace locktest::cli {

// The servers of one command, the user's or throw-away ones. However the command ends, they are left as they were
// found.
class Servers {
 public:
  // Notes in the report what it connected to, and takes out of the plan the strategies that find no Redis.
  Servers(const Arguments& arguments, Plan& plan, Stop& stop, Report& report);
  ~Servers();
  Servers(const Servers&) = delete;
  Servers& operator=(const Servers&) = delete;

  Database& database() { return *database_; }

  // What serves this program's requests. It replaces the one that was returned before.
  Subject& subject(const Program& program, const Settings& settings);

  // A search has no use for the throw-away server's durability, and a load run keeps it.
  void set_durability(bool durable);
  // Only where no load run follows, since turning it on again takes seconds.
  void stop_redo_log();

 private:
  void find_redis(const Arguments& arguments, Plan& plan, Report& report);

  void prepare_own_server(const Plan& plan, const Application* application);

  Stop& stop_;
  std::optional<redis::Endpoint> redis_;
  std::unique_ptr<sandbox::RedisSandbox> own_redis_;
  std::unique_ptr<sandbox::MysqlSandbox> own_mysql_;
  std::unique_ptr<mysql::Server> server_;
  std::unique_ptr<mysql::Scratch> scratch_;
  std::optional<Database> database_;
  std::unique_ptr<application::Installation> application_;
  std::unique_ptr<Subject> subject_;
  bool keep_;
  bool durable_ = true;
};

}  // namespace locktest::cli
