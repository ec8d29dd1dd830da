#include "cli/servers.hpp"

#include <unistd.h>

#include "application/real_subject.hpp"
#include "base/random.hpp"
#include "cli/terminal.hpp"
#include "redis/leases.hpp"
#include "sandbox/time_zones.hpp"
#include "search/testbed.hpp"
#include "simulator/simulated_subject.hpp"

namespace locktest::cli {
namespace {

mysql::Endpoint users_endpoint(const ServerArguments& arguments) {
  mysql::ClientOptions options = arguments.client;
  if (!arguments.defaults_file.empty()) {
    mysql::ClientOptions from_file = mysql::read_option_file(arguments.defaults_file);
    // The place named on the command line wins, in whichever way the file names another.
    if (options.contains("socket")) {
      std::erase_if(from_file, [](const auto& entry) { return is_one_of(entry.first, {"host", "protocol"}); });
    }
    if (options.contains("port")) from_file.erase("socket");
    options.merge(from_file);
  }
  if (arguments.ask_password) {
    const char* typed = isatty(STDIN_FILENO) != 0 ? getpass("Password: ") : nullptr;
    if (typed == nullptr) {
      throw UsageError("-p without a value needs a terminal to ask on; set MYSQL_PWD, or use --defaults-file");
    }
    options["password"] = typed;
  }
  return mysql::make_endpoint(options);
}

int most_connections(const Plan& plan, Command command) {
  int most = 0;
  for (const auto& [source, strategy, program, parameters, settings, varied] : plan.trials) {
    const Settings used = command == Command::explore
                              ? search::settings_for(settings, *program, static_cast<int>(settings.users))
                              : settings;
    most = std::max(most, used.connections(program->traits));
  }
  return most;
}

// They share one database and one account.
const Application* application_of(const Plan& plan) {
  const Application* first = nullptr;
  for (const auto& trial : plan.trials) {
    const auto& each = trial.program->application;
    if (!each) continue;
    if (first == nullptr) first = &*each;
    if (std::tie(each->database, each->user, each->password) !=
        std::tie(first->database, first->user, first->password)) {
      each->where.fail("the scenarios of one command must agree on 'database'");
    }
  }
  return first;
}

constexpr int application_connections = 4000;

}  // namespace

Servers::Servers(const Arguments& arguments, Plan& plan, Stop& stop, Report& report)
    : stop_(stop), keep_(arguments.server.keep) {
  mysql::raise_open_file_limit();
  mysql::Endpoint endpoint = arguments.server.names_a_server() ? users_endpoint(arguments.server) : mysql::Endpoint();
  find_redis(arguments, plan, report);
  const int connections = most_connections(plan, arguments.command);
  const Application* application = application_of(plan);
  mysql::check_open_file_limit(connections, redis_ ? redis::Leases::most_connections + 1 : 0);
  if (!arguments.server.names_a_server()) {
    const StatusLine status("starting a throw-away server");
    own_mysql_ = std::make_unique<sandbox::MysqlSandbox>(
        arguments.server.mysqld, connections + (application != nullptr ? application_connections : 0), stop);
    endpoint = application != nullptr ? own_mysql_->retire_root() : own_mysql_->endpoint();
  }
  server_ = std::make_unique<mysql::Server>(endpoint, stop);
  const mysql::ServerFacts& facts = server_->facts();
  report.server = {facts.is_mariadb ? "mariadb" : "mysql", facts.version,
                   own_mysql_ ? "throw-away" : endpoint.address(), facts.isolation, facts.tls};
  server_->check_capacity(connections);
  scratch_ = std::make_unique<mysql::Scratch>(*server_, arguments.server.database,
                                              application != nullptr ? application->database : "");
  if (keep_) report.server.kept_database = scratch_->name();
  if (own_mysql_) prepare_own_server(plan, application);
  database_.emplace(*server_, *scratch_, stop);
}

void Servers::prepare_own_server(const Plan& plan, const Application* application) {
  bool reads_system_views = false;
  std::set<std::string> quoted;  // whatever could name a time zone
  std::set<const void*> seen;
  for (const auto& trial : plan.trials) {
    for (const auto& [name, value] : trial.program->parameters) quoted.insert(lower(value.data));
    if (!seen.insert(trial.program.get()).second) continue;
    trial.program->for_each_statement([&](const Statement& statement) {
      for (const auto& qualifier : statement.qualifiers) {
        reads_system_views |= is_one_of(qualifier.name, {"information_schema", "performance_schema", "sys"});
      }
      if (seen.insert(&statement).second) quoted.insert(statement.zone_names.begin(), statement.zone_names.end());
    });
  }
  const Application account = application != nullptr ? *application : Application();
  scratch_->confine(account.user.empty() ? "locktest" : account.user,
                    account.password.value_or(unique_token() + unique_token()), reads_system_views);
  if (application != nullptr || std::any_of(quoted.begin(), quoted.end(), is_zone_name)) {
    sandbox::load_time_zones(
        *server_, [&](const std::string& name) { return application != nullptr || quoted.contains(lower(name)); });
  }
}

void Servers::set_durability(bool durable) {
  if (!own_mysql_ || std::exchange(durable_, durable) == durable) return;
  const std::string binlog = server_->facts().is_mariadb ? "" : fmt::format(", GLOBAL sync_binlog = {:d}", durable);
  const mysql::Reply reply =
      server_->ask(fmt::format("SET GLOBAL innodb_flush_log_at_trx_commit = {:d}{}", durable, binlog));
  if (reply.error) throw EnvironmentError("the throw-away server refused a setting: {}", reply.error->text());
}

void Servers::stop_redo_log() {
  if (own_mysql_) server_->ask("ALTER INSTANCE DISABLE INNODB REDO_LOG");  // a server that lacks it is only slower
}

Subject& Servers::subject(const Program& program, const Settings& settings) {
  subject_.reset();
  if (application_ && !application_->suits(program, settings.instances)) application_.reset();
  if (!program.application) return *(subject_ = std::make_unique<SimulatedSubject>(*database_, program, redis_));
  if (!application_) {
    const StatusLine status("starting the application");
    application_ = std::make_unique<application::Installation>(*database_, program, settings.instances, say);
  }
  subject_ = std::make_unique<application::RealSubject>(*database_, program, redis_, *application_);
  return *subject_;
}

Servers::~Servers() {
  if (own_mysql_) return;
  subject_.reset();
  try {
    if (keep_) {
      server_->settle();
    } else {
      const Names left = scratch_->remove();
      if (!left.empty()) {
        say(fmt::format("left in '{}', since the scenario did not make them: {}", scratch_->name(), join(left)));
      }
    }
  } catch (const EnvironmentError& error) {
    say(fmt::format("the database '{}' could not be cleaned up and is left on the server: {}", scratch_->name(),
                    error.what()));
  }
}

void Servers::find_redis(const Arguments& arguments, Plan& plan, Report& report) {
  const auto needs_redis = [](const Trial& trial) { return trial.program->traits.uses_redis; };
  const std::string& named = arguments.server.redis;
  const redis::Endpoint endpoint = named.empty() ? redis::Endpoint() : redis::parse_endpoint(named);
  if (std::none_of(plan.trials.begin(), plan.trials.end(), needs_redis)) return;
  if (!named.empty()) {
    redis::Client(endpoint).call({"PING"});
    redis_ = endpoint;
    return;
  }
  try {
    own_redis_ = std::make_unique<sandbox::RedisSandbox>(stop_);
    redis_ = own_redis_->endpoint();
  } catch (const EnvironmentError& error) {
    for (const auto& trial : plan.trials) {
      const std::string& name = trial.strategy.name;
      if (!needs_redis(trial) || contains(keys_of(report.unavailable), name)) continue;
      // A gate on a strategy that cannot run must not pass.
      const auto& expectations = plan.gates.expectations;
      const bool asked_for = !arguments.strategies.empty() || arguments.command != Command::compare;
      if ((asked_for && !plan.gates.thresholds.empty()) ||
          std::any_of(expectations.begin(), expectations.end(),
                      [&](const Expectation& each) { return each.strategy == name; })) {
        throw;
      }
      report.unavailable.emplace_back(name, error.what());
    }
    std::erase_if(plan.trials, needs_redis);
    if (plan.trials.empty()) throw;
  }
}

}  // namespace locktest::cli
