#include "mysql/scratch.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/random.hpp"

namespace locktest::mysql {

Scratch::Scratch(Server& server, const std::string& lent_database, const std::string& wanted_name)
    : server_(server),
      lent_(!lent_database.empty()),
      name_(lent_                  ? lent_database
            : !wanted_name.empty() ? wanted_name
                                   : "locktest_" + unique_token()) {
  server_.work_in(name_);
  if (lent_) {
    claim();
    return;
  }
  const std::string_view charset = server_.facts().defaults_to_utf8mb4 ? "" : " CHARACTER SET utf8mb4";
  const Reply reply = server_.ask(fmt::format("CREATE DATABASE {}{}", quote_name(name_), charset));
  if (!reply.error) return;
  const bool denied = reply.error->sqlstate == "42000";
  throw EnvironmentError("cannot create a scratch database: {}{}", reply.error->text(),
                         denied ? "; pass an empty one with --database, or GRANT ALL ON `locktest\\_%`.*" : "");
}

// The lock lives as long as the keeper's connection, so a killed run gives up its claim.
void Scratch::claim() {
  if (is_one_of(lower(name_), {"mysql", "sys", "information_schema", "performance_schema"})) {
    throw EnvironmentError("'{}' belongs to the server; --database takes an empty database", name_);
  }
  const Reply claimed = server_.ask(
      fmt::format("SELECT GET_LOCK(CONCAT('locktest.', LEFT(SHA2({}, 256), 40)), 0)", quote_text(lower(name_))));
  if (claimed.error) {
    throw EnvironmentError("cannot claim the database '{}' with GET_LOCK: {}", name_, claimed.error->text());
  }
  if (claimed.integer() != 1) throw EnvironmentError("another locktest is using the database '{}'", name_);
  if (const size_t count = objects().size(); count > 0) {
    throw EnvironmentError(
        "the database '{}' is not empty: it has {}. locktest drops all that is in its database, so it takes only an "
        "empty one",
        name_, count == 1 ? "1 table or routine" : fmt::format("{} tables or routines", count));
  }
}

void Scratch::confine(const std::string& user, const std::string& password, bool reads_system_views) {
  const std::string account = quote_text(user) + "@localhost";
  // In a grant, _ is a wildcard.
  const std::string database = quote_name(boost::algorithm::replace_all_copy(name_, "_", "\\_"));
  Names statements{fmt::format("CREATE USER {} IDENTIFIED BY {}", account, quote_text(password)),
                   fmt::format("GRANT ALL ON {}.* TO {}", database, account)};
  for (const char* grant : {"SELECT ON performance_schema.*", "SELECT, EXECUTE ON sys.*", "PROCESS ON *.*"}) {
    if (reads_system_views) statements.push_back(fmt::format("GRANT {} TO {}", grant, account));
  }
  for (const auto& statement : statements) {
    if (const Reply reply = server_.ask(statement); reply.error) {
      throw EnvironmentError("cannot make the account '{}': {}", user, reply.error->message);
    }
  }
  server_.work_in(name_, user, password);
  confined_ = true;
}

Connection& Scratch::control() {
  if (!control_ || control_->lost()) {
    control_.reset();
    auto connection = server_.connect();
    connection->run("SET SESSION foreign_key_checks = 0, SESSION lock_wait_timeout = 60");
    server_.count_on_one_thread(*connection);
    control_ = std::move(connection);
  }
  return *control_;
}

Names Scratch::other_databases() {
  Names names = server_.ask("SELECT schema_name FROM information_schema.schemata").column();
  std::erase(names, name_);
  return names;
}

std::vector<std::pair<std::string, std::string>> Scratch::objects() {
  std::vector<std::pair<std::string, std::string>> found;
  for (const std::string_view listing :
       {"SELECT IF(table_type = 'VIEW', 'VIEW', 'TABLE'), table_name FROM information_schema.tables "
        "WHERE table_type <> 'TEMPORARY' AND table_schema",
        "SELECT routine_type, routine_name FROM information_schema.routines WHERE routine_schema",
        "SELECT 'EVENT', event_name FROM information_schema.events WHERE event_schema"}) {
    const Reply& reply = control().run(fmt::format("{} = {}", listing, quote_text(name_)));
    for (size_t row = 0; row < reply.kept_rows(); ++row) {
      found.emplace_back(reply.at(row, 0).data, reply.at(row, 1).data);
    }
  }
  return found;
}

std::string Scratch::collation() {
  return control()
      .run("SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = " + quote_text(name_))
      .at(0, 0)
      .data;
}

void Scratch::clear() {
  if (std::exchange(unused_, false)) {
    first_collation_ = collation();
    return;
  }
  server_.settle();
  for (const auto& [kind, name] : objects()) {
    if (!lent_ || owned_.contains(lower(name))) {
      control().run(fmt::format("DROP {} IF EXISTS {}", kind, quote_name(name)));
    }
  }
  if (collation() != first_collation_) control().run("ALTER DATABASE COLLATE " + first_collation_);
}

Names Scratch::remove() {
  if (lent_) {
    clear();
    Names left;
    for (const auto& [kind, name] : objects()) left.push_back(name);
    return left;
  }
  server_.settle();
  control().run("DROP DATABASE " + quote_name(name_));
  return {};
}

}  // namespace locktest::mysql
