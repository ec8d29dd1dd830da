#include "database/waits.hpp"

#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>

#include "base/wait_graph.hpp"

namespace locktest {
namespace {

using Deadlock = ServerWaits::Deadlock;
using mysql::Reply;

constexpr std::string_view status_query = "SHOW ENGINE INNODB STATUS";
// A row lock that was moved with its row names the mover's thread. A transaction's table locks keep its own.
constexpr std::string_view waits_query =
    "SELECT STRAIGHT_JOIN t.processlist_id, w.requesting_engine_transaction_id, w.blocking_engine_transaction_id FROM "
    "performance_schema.data_lock_waits w JOIN performance_schema.data_locks l ON l.engine_transaction_id = "
    "w.requesting_engine_transaction_id AND l.lock_type = 'TABLE' JOIN performance_schema.threads t ON t.thread_id = "
    "l.thread_id";
constexpr std::string_view thread_label = " thread id ";

Reply must_ask(mysql::Server& server, std::string_view sql) {
  Reply reply = server.ask(sql);
  if (reply.error) throw EnvironmentError("cannot see lock waits: {}", reply.error->text());
  return reply;
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// The text after `start`, up to `end` or else all of it; nothing if there is no `start`.
std::string_view between(std::string_view text, std::string_view start, std::string_view end) {
  const size_t at = text.find(start);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find(end));
}

Names split_at(std::string_view text, std::string_view separator) {
  Names parts;
  boost::algorithm::iter_split(parts, text, boost::algorithm::first_finder(separator));
  return parts;
}

std::string unquoted(std::string_view name) {
  std::string plain(name);
  std::erase_if(plain, [](char letter) { return letter == '`' || letter == '"'; });
  return plain;
}

// "space id 5 page no 4 ... heap no 2", which names one record.
std::string record_of(std::string_view lock) {
  return fmt::format("{} {}", between(lock, "space id ", " n bits"), between(lock, "heap no ", " "));
}

}  // namespace

WaitProbe::WaitProbe(mysql::Server& server) : server_(server), has_status_(!server.ask(status_query).error) {
  has_performance_schema_ = !server.facts().is_mariadb &&
                            must_ask(server, "SELECT @@performance_schema").integer() == 1 &&
                            !server.ask(waits_query).error;
  if (has_performance_schema_ || has_status_) return;
  const auto [user, host] = split_once(must_ask(server, "SELECT CURRENT_USER()").at(0, 0).data, '@');
  throw EnvironmentError("a search must see row-lock waits, which takes GRANT PROCESS ON *.* TO {}@{}{}",
                         mysql::quote_text(user), mysql::quote_text(host.value_or("%")),
                         server.facts().is_mariadb ? "" : ", or GRANT SELECT ON performance_schema.*");
}

// The status is the quicker to read, but does not say who blocks whom, and MySQL's leaves out transactions that have
// only shared locks.
ServerWaits WaitProbe::for_rows(const std::set<uint64_t>& connections) {
  if (has_performance_schema_ && (!has_status_ || connections.size() > 1)) return from_performance_schema(connections);
  ServerWaits waits = from_status(connections);
  if (server_.facts().is_mariadb || waits.waiting == connections) return waits;
  if (has_performance_schema_) return from_performance_schema(connections);
  return current_waits() > std::ssize(waits.waiting) ? from_transactions(connections) : waits;
}

int64_t WaitProbe::current_waits() {
  return must_ask(server_, "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'").integer(0, 1);
}

// This table is refreshed only once it has not been read for 0.1 s, by when a deadlock has been ended too.
ServerWaits WaitProbe::from_transactions(const std::set<uint64_t>& connections) {
  std::this_thread::sleep_for(std::chrono::milliseconds(110));
  const Reply reply =
      must_ask(server_, "SELECT trx_mysql_thread_id FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT'");
  ServerWaits waits;
  for (size_t row = 0; row < reply.kept_rows(); ++row) {
    if (const auto id = static_cast<uint64_t>(reply.integer(row)); connections.contains(id)) waits.waiting.insert(id);
  }
  return waits;
}

ServerWaits WaitProbe::from_performance_schema(const std::set<uint64_t>& connections) {
  const Reply reply = must_ask(server_, waits_query);
  ServerWaits waits;
  WaitGraph graph;
  for (size_t row = 0; row < reply.kept_rows(); ++row) {
    const auto cell = [&](size_t column) { return static_cast<uint64_t>(reply.integer(row, column)); };
    if (!connections.contains(cell(0))) continue;
    waits.waiting.insert(cell(0));
    graph.add(cell(1), cell(2));
  }
  if (!graph.circled().empty()) waits.deadlock = graph.has_closed_circle() ? Deadlock::certain : Deadlock::possible;
  return waits;
}

ServerWaits WaitProbe::from_status(const std::set<uint64_t>& connections) {
  // MariaDB counts a wait only after checking it for a deadlock. MySQL checks later, on another thread.
  const bool can_count = server_.facts().is_mariadb && connections.size() > 1;
  const int64_t checked = can_count ? current_waits() : 0;
  const Reply status = must_ask(server_, status_query);
  ServerWaits waits;
  int64_t record_waits = 0;
  for (const auto& transaction :
       split_at(between(status.at(0, 2).data, "LIST OF TRANSACTIONS", "\nFILE I/O\n"), "\n---TRANSACTION ")) {
    if (!has(transaction, "\nLOCK WAIT ")) continue;
    const auto id = static_cast<uint64_t>(parse_integer(between(transaction, thread_label, ",")).value_or(0));
    if (connections.contains(id)) waits.waiting.insert(id);
    if (!has(transaction, "GRANTED:\nTABLE LOCK")) ++record_waits;
  }
  if (waits.waiting.size() < 2 || (can_count && checked >= record_waits)) return waits;
  waits.deadlock = can_count ? Deadlock::certain : Deadlock::possible;
  return waits;
}

std::set<uint64_t> WaitProbe::for_metadata_or_names() {
  const Reply sessions = must_ask(server_, "SHOW PROCESSLIST");
  constexpr size_t state_column = 6;
  std::set<uint64_t> waiting;
  for (size_t row = 0; row < sessions.kept_rows(); ++row) {
    const std::string& state = sessions.at(row, state_column).data;
    if (state == "User lock" || (state.starts_with("Waiting for") && state.ends_with(" lock"))) {
      waiting.insert(static_cast<uint64_t>(sessions.integer(row)));
    }
  }
  return waiting;
}

bool WaitProbe::is_held_against(const std::string& name, uint64_t connection) {
  return must_ask(server_, fmt::format("SELECT IS_USED_LOCK({}) <> {}", mysql::quote_text(name), connection))
             .integer() == 1;
}

std::vector<DeadlockMember> parse_deadlock(std::string_view status, const std::string& database) {
  const std::string_view report = between(status, "LATEST DETECTED DEADLOCK", "\nTRANSACTIONS\n");
  std::vector<DeadlockMember> circle;
  for (const auto& transaction : split_at(report, ") TRANSACTION:\n")) {
    const std::string_view wanted = between(transaction, "TO BE GRANTED:\n", "\n*** ");
    const std::string_view head = wanted.substr(0, wanted.find('\n'));
    const auto [owner, table] = split_once(unquoted(between(head, "table ", " trx id")), '.');
    if (owner != database || !table) continue;
    DeadlockMember& member = circle.emplace_back(
        DeadlockMember{.statement = one_line(between(between(transaction, thread_label, "\n*** "), "\n", "\n*** ")),
                       .table = split_once(*table, ' ').first,
                       .index = unquoted(between(head, " index ", " of table"))});
    if (has(head, "insert intention") || has(head, "locks gap") || has(wanted, "supremum")) {
      member.lock = DeadlockMember::Lock::gap;
      continue;
    }
    const std::string own_shared_lock = fmt::format("trx id {} lock mode S", between(head, " trx id ", " "));
    for (const auto& lock : split_at(report, "RECORD LOCKS ")) {
      if (has(lock, own_shared_lock) && has(head, "lock_mode X") && record_of(lock) == record_of(wanted)) {
        member.lock = DeadlockMember::Lock::upgrade;
      }
    }
  }
  return circle;
}

std::vector<DeadlockMember> last_deadlock(mysql::Server& server, const std::string& database) {
  const Reply status = server.ask(status_query);
  return status.error ? std::vector<DeadlockMember>() : parse_deadlock(status.at(0, 2).data, database);
}

}  // namespace locktest
