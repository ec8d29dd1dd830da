#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/duration.hpp"
#include "base/text.hpp"
#include "base/value.hpp"
#include "mysql/endpoint.hpp"
#include "mysql/errors.hpp"

namespace locktest::mysql {

struct Reply {
  std::optional<Error> error;
  bool has_result = false;
  Names columns;
  std::vector<Value> cells;  // the rows that were kept, one after another
  uint64_t count = 0;        // rows returned, or matched by a write
  uint64_t insert_id = 0;

  [[nodiscard]] size_t kept_rows() const { return columns.empty() ? 0 : cells.size() / columns.size(); }
  [[nodiscard]] const Value& at(size_t row, size_t column) const { return cells.at(row * columns.size() + column); }
  [[nodiscard]] int64_t integer(size_t row = 0, size_t column = 0) const {
    return parse_integer(at(row, column).data).value_or(0);
  }
  [[nodiscard]] Names column(size_t index = 0) const;
  [[nodiscard]] Fields row(size_t index) const;
};

std::string quote_name(std::string_view name);
std::string quote_text(std::string_view text);

// One blocking connection, for one thread at a time.
class Connection {
 public:
  static constexpr size_t all_rows = SIZE_MAX;

  // Asked for TLS, MariaDB's library takes any connection to be private, and would send a caching_sha2_password in
  // clear to a server that offers none. So this asks the server first, without the password. Throws EnvironmentError.
  static Endpoint settle_tls(Endpoint endpoint);

  struct Options {
    std::string database;
    std::optional<std::chrono::seconds> patience;  // a server that is silent for that long counts as lost
    bool counts_changed_rows = false;              // else matched ones, as Connector/J does
  };

  // Throws EnvironmentError.
  Connection(const Endpoint& endpoint, const Options& options);
  explicit Connection(const Endpoint& endpoint) : Connection(endpoint, Options{}) {}
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  using RowVisitor = std::function<void(std::span<const Value>)>;

  // The reply is reused by the next call. A visitor gets the rows in its place.
  const Reply& attempt(std::string_view sql, size_t rows_to_keep = 1, const RowVisitor& visit = {});

  // A text reply has only six digits of a FLOAT. If the last one had any, this repeats its query to get the others.
  void refine_floats(std::string_view sql);
  // For locktest's own statements. Throws EnvironmentError.
  const Reply& run(std::string_view sql, const RowVisitor& visit = {});

  // Cuts the socket, as a network fault would. Any thread may call it, and a blocked call returns.
  void sever();

  [[nodiscard]] bool lost() const { return lost_; }
  bool in_transaction();
  [[nodiscard]] bool uses_tls() const;
  // The server's own number for it, once that has been asked. A proxy may greet with another.
  [[nodiscard]] uint64_t id() const { return id_; }
  void ask_id();

  std::function<void(Connection&)> before_close;

 private:
  struct Handle;

  bool read_result(std::string_view sql, size_t rows_to_keep, const RowVisitor& visit);

  std::unique_ptr<Handle> handle_;
  Reply reply_;
  std::vector<size_t> float_columns_;
  uint64_t id_ = 0;
  int socket_ = -1;
  std::atomic<bool> lost_ = false;
};

}  // namespace locktest::mysql
