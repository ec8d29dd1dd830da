#include "mysql/connection.hpp"

#include <mysql.h>
#include <sys/socket.h>

#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <utility>

#include "base/error.hpp"

namespace locktest::mysql {
namespace {

constexpr unsigned connect_timeout_seconds = 8;

// libmysqlclient keeps state for each thread that calls it.
void enter_thread() {
  static const int library = mysql_library_init(0, nullptr, nullptr);
  if (library != 0) throw EnvironmentError("the MySQL client library did not start");
  struct ThreadState {
    ThreadState() { mysql_thread_init(); }
    ~ThreadState() { mysql_thread_end(); }
    ThreadState(const ThreadState&) = delete;
    ThreadState& operator=(const ThreadState&) = delete;
  };
  thread_local const ThreadState state;
}

template <class T>
void set_option(MYSQL* handle, mysql_option option, T value) {
  mysql_options(handle, option, &value);
}

void set_tls(MYSQL* handle, const Endpoint& endpoint) {
  // As with the mysql client, a local socket is encrypted only on demand.
  const bool plain =
      endpoint.ssl_mode == SslMode::disabled || (endpoint.ssl_mode == SslMode::preferred && !endpoint.socket.empty());
  const SslMode mode = plain ? SslMode::disabled : endpoint.ssl_mode;
  if (mode >= SslMode::verify_ca) mysql_options(handle, MYSQL_OPT_SSL_CA, endpoint.ssl_ca.c_str());
  if (!plain && !endpoint.ssl_cert.empty()) mysql_options(handle, MYSQL_OPT_SSL_CERT, endpoint.ssl_cert.c_str());
  if (!plain && !endpoint.ssl_key.empty()) mysql_options(handle, MYSQL_OPT_SSL_KEY, endpoint.ssl_key.c_str());
#ifdef LIBMARIADB
  set_option<my_bool>(handle, MYSQL_OPT_SSL_ENFORCE, plain ? 0 : 1);
  // This library checks the chain only together with the host name.
  set_option<my_bool>(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, mode >= SslMode::verify_ca ? 1 : 0);
#else
  set_option(handle, MYSQL_OPT_SSL_MODE, static_cast<unsigned>(SSL_MODE_DISABLED) + static_cast<unsigned>(mode));
  set_option(handle, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, true);
#endif
}

[[noreturn]] void fail_to_connect(const Endpoint& endpoint, MYSQL* handle) {
  throw EnvironmentError("cannot connect to {}: {} (error {})", endpoint.address(), mysql_error(handle),
                         mysql_errno(handle));
}

[[noreturn]] void fail_without_tls(const Endpoint& endpoint) {
  throw EnvironmentError("{} offers no TLS, which --ssl-mode requires", endpoint.address());
}

Value::Type type_of(const MYSQL_FIELD& field) {
  constexpr unsigned binary_charset = 63;
  switch (field.type) {
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      return Value::Type::approximate;
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_BIT:
      return Value::Type::exact;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
    case MYSQL_TYPE_JSON:
      return Value::Type::text;
    default:
      return field.charsetnr == binary_charset ? Value::Type::bytes : Value::Type::text;
  }
}

// Some expressions over a BIT column are typed BIT, but sent as digits: on MariaDB all, and on MySQL a few.
bool is_sent_as_digits(const MYSQL_FIELD& field, std::string_view data, std::string_view sql) {
  if (field.org_name_length > 0 && field.org_table_length > 0 && field.length > 5) return false;
  if (data.find_first_not_of("0123456789") != std::string_view::npos) return false;
  const bool fits_as_bytes =
      data.size() == (field.length + 7) / 8 && (field.length % 8 == 0 || (data[0] >> (field.length % 8)) == 0);
  if (!fits_as_bytes || (field.flags & BINARY_FLAG) != 0) return true;
  const std::string text = lower(sql);
  const std::array functions{"coalesce", "ifnull", "greatest", "least"};
  return std::any_of(functions.begin(), functions.end(),
                     [&](const char* name) { return text.find(name) != std::string::npos; });
}

Value value_of(const MYSQL_FIELD& field, const char* data, size_t length, std::string_view sql) {
  if (data == nullptr) return {};
  if (field.type != MYSQL_TYPE_BIT || is_sent_as_digits(field, {data, length}, sql)) {
    return {type_of(field), std::string(data, length)};
  }
  uint64_t bits = 0;
  for (const char byte : std::string_view(data, length)) bits = bits << 8 | static_cast<unsigned char>(byte);
  return {Value::Type::exact, std::to_string(bits)};
}

}  // namespace

Names Reply::column(size_t index) const {
  Names values;
  for (size_t i = 0; i < kept_rows(); ++i) values.push_back(at(i, index).data);
  return values;
}

Fields Reply::row(size_t index) const {
  Fields fields;
  for (size_t i = 0; i < columns.size(); ++i) fields.emplace_back(columns[i], at(index, i));
  return fields;
}

std::string quote_name(std::string_view name) {
  return "`" + boost::algorithm::replace_all_copy(std::string(name), "`", "``") + "`";
}

std::string quote_text(std::string_view text) { return Value::of_text(std::string(text)).literal(); }

struct Connection::Handle {
  MYSQL mysql{};

  Handle() { mysql_init(&mysql); }
  ~Handle() { mysql_close(&mysql); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
};

Endpoint Connection::settle_tls(Endpoint endpoint) {
#ifdef LIBMARIADB
  const bool unverified = endpoint.ssl_mode == SslMode::preferred || endpoint.ssl_mode == SslMode::required;
  if (!unverified || !endpoint.socket.empty() || endpoint.password.empty()) return endpoint;
  // Checking the certificate ends this handshake before the login, and leaves the server's greeting to be read.
  enter_thread();
  Handle probe;
  set_option<unsigned>(&probe.mysql, MYSQL_OPT_PROTOCOL, MYSQL_PROTOCOL_TCP);
  set_option(&probe.mysql, MYSQL_OPT_CONNECT_TIMEOUT, connect_timeout_seconds);
  set_option<my_bool>(&probe.mysql, MYSQL_OPT_SSL_ENFORCE, 1);
  set_option<my_bool>(&probe.mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, 1);
  mysql_real_connect(&probe.mysql, endpoint.host.c_str(), "locktest-probe", "", nullptr, endpoint.port, nullptr, 0);
  if (probe.mysql.server_capabilities == 0) fail_to_connect(endpoint, &probe.mysql);
  if ((probe.mysql.server_capabilities & CLIENT_SSL) != 0) return endpoint;
  if (endpoint.ssl_mode == SslMode::required) fail_without_tls(endpoint);
  endpoint.ssl_mode = SslMode::disabled;
#endif
  return endpoint;
}

Connection::Connection(const Endpoint& endpoint, const Options& options) {
  const auto& [database, patience, counts_changed_rows] = options;
  enter_thread();
  handle_ = std::make_unique<Handle>();
  MYSQL* mysql = &handle_->mysql;
  const bool local = !endpoint.socket.empty();
  set_option<unsigned>(mysql, MYSQL_OPT_PROTOCOL, local ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP);
  set_option(mysql, MYSQL_OPT_CONNECT_TIMEOUT, connect_timeout_seconds);
  set_option(mysql, MYSQL_OPT_LOCAL_INFILE, 0U);
  if (patience) set_option(mysql, MYSQL_OPT_READ_TIMEOUT, static_cast<unsigned>(patience->count()));
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  set_tls(mysql, endpoint);

  if (mysql_real_connect(mysql, local ? nullptr : endpoint.host.c_str(), endpoint.user.c_str(),
                         endpoint.password.c_str(), database.empty() ? nullptr : database.c_str(), endpoint.port,
                         local ? endpoint.socket.c_str() : nullptr,
                         (counts_changed_rows ? 0 : CLIENT_FOUND_ROWS) | CLIENT_MULTI_RESULTS) == nullptr) {
    fail_to_connect(endpoint, mysql);
  }
  if (endpoint.ssl_mode >= SslMode::required && !uses_tls()) fail_without_tls(endpoint);
#ifdef LIBMARIADB
  socket_ = mysql_get_socket(mysql);
#else
  socket_ = mysql->net.fd;
#endif
}

Connection::~Connection() {
  if (before_close) before_close(*this);
}

const Reply& Connection::attempt(std::string_view sql, size_t rows_to_keep, const RowVisitor& visit) {
  enter_thread();
  MYSQL* mysql = &handle_->mysql;
  reply_.error.reset();
  reply_.has_result = false;
  reply_.columns.clear();
  reply_.cells.clear();
  float_columns_.clear();
  reply_.count = reply_.insert_id = 0;
  if (lost_) {
    reply_.error = Error{server_gone_error, "HY000", "the connection was lost"};
    return reply_;
  }
  const auto read = [&] { return read_result(sql, rows_to_keep, visit); };
  bool fine = mysql_real_query(mysql, sql.data(), sql.size()) == 0 && read();
  while (fine && mysql_more_results(mysql)) fine = mysql_next_result(mysql) == 0 && read();
  if (!fine) {
    reply_.error = Error{mysql_errno(mysql), mysql_sqlstate(mysql), mysql_error(mysql)};
    if (reply_.error->classify() == ErrorClass::connection_lost) lost_ = true;
  }
  return reply_;
}

// Of a procedure's results, the first set of rows is kept.
bool Connection::read_result(std::string_view sql, size_t rows_to_keep, const RowVisitor& visit) {
  MYSQL* mysql = &handle_->mysql;
  if (mysql_field_count(mysql) == 0) {
    if (!reply_.has_result) reply_.count = mysql_affected_rows(mysql);
    reply_.insert_id = mysql_insert_id(mysql);
    return true;
  }
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_use_result(mysql), mysql_free_result);
  if (!result) return false;
  const bool wanted = !std::exchange(reply_.has_result, true);
  const unsigned width = mysql_num_fields(result.get());
  const MYSQL_FIELD* fields = mysql_fetch_fields(result.get());
  for (unsigned i = 0; wanted && i < width; ++i) {
    reply_.columns.emplace_back(fields[i].name, fields[i].name_length);
    if (fields[i].type == MYSQL_TYPE_FLOAT) float_columns_.push_back(i);
  }
  while (MYSQL_ROW row = mysql_fetch_row(result.get())) {
    if (!wanted || reply_.count++ >= rows_to_keep) continue;
    const unsigned long* lengths = mysql_fetch_lengths(result.get());
    for (unsigned i = 0; i < width; ++i) reply_.cells.push_back(value_of(fields[i], row[i], lengths[i], sql));
    if (!visit) continue;
    visit(reply_.cells);
    reply_.cells.clear();
  }
  return mysql_errno(mysql) == 0;  // an error can come in place of a row
}

void Connection::refine_floats(std::string_view sql) {
  if (float_columns_.empty() || reply_.error || reply_.cells.empty()) return;
  const std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)> query(mysql_stmt_init(&handle_->mysql),
                                                                       mysql_stmt_close);
  const size_t width = reply_.columns.size();
  std::vector<float> floats(width);
  std::vector<MYSQL_BIND> binds(width);
  for (size_t i = 0; i < width; ++i) {
    binds[i].buffer_type = contains(float_columns_, i) ? MYSQL_TYPE_FLOAT : MYSQL_TYPE_NULL;
    binds[i].buffer = &floats[i];
  }
  if (mysql_stmt_prepare(query.get(), sql.data(), sql.size()) != 0 || mysql_stmt_execute(query.get()) != 0 ||
      mysql_stmt_bind_result(query.get(), binds.data())) {
    return;
  }
  for (size_t row = 0; row < reply_.kept_rows(); ++row) {
    if (const int status = mysql_stmt_fetch(query.get()); status != 0 && status != MYSQL_DATA_TRUNCATED) return;
    for (const size_t column : float_columns_) {
      Value& value = reply_.cells[row * width + column];
      const double rounded = parse_number(value.data).value_or(0);
      // Another writer may have come between the two readings.
      constexpr double sixth_digit = 1e-5;
      if (!value.is_null() && std::abs(floats[column] - rounded) <= std::abs(rounded) * sixth_digit) {
        value.data = fmt::format("{}", floats[column]);
      }
    }
  }
}

void Connection::ask_id() { id_ = static_cast<uint64_t>(run("SELECT CONNECTION_ID()").integer()); }

const Reply& Connection::run(std::string_view sql, const RowVisitor& visit) {
  const Reply& reply = attempt(sql, all_rows, visit);
  constexpr size_t shown_length = 100;
  if (reply.error) throw EnvironmentError("{} failed: {}", one_line(sql.substr(0, shown_length)), reply.error->text());
  return reply;
}

void Connection::sever() {
  if (!lost_.exchange(true)) shutdown(socket_, SHUT_RDWR);
}

bool Connection::in_transaction() {
  const auto is_open = [this] { return !lost_ && (handle_->mysql.server_status & SERVER_STATUS_IN_TRANS) != 0; };
  if (reply_.error && is_open()) attempt("DO 0");  // an error does not say whether the transaction survived it
  return is_open();
}

bool Connection::uses_tls() const { return mysql_get_ssl_cipher(&handle_->mysql) != nullptr; }

}  // namespace locktest::mysql
