#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "proxy/packets.hpp"

namespace locktest::proxy {

struct Command {
  std::string sql;  // with a prepared statement's values filled in; empty for a command that runs none
  bool has_reply = true;
  bool resets = false;  // it ends the session's transaction and locks
};

struct Reply {
  unsigned error = 0;
  std::string message;
  bool has_rows = false;
  uint64_t count = 0;  // rows returned or written
  uint64_t insert_id = 0;
  Fields row;           // the first
  uint64_t digest = 0;  // of all the rows
};

// Follows one connection through the protocol, message by message. It does no I/O. Its calls throw ProtocolError.
class Conversation {
 public:
  // Takes out of the server's first packet what would hide the statements: TLS, compression and local files.
  static void mask_greeting(char* payload, size_t size);

  // Absent while the client is logging in, and not giving commands.
  std::optional<Command> from_client(std::string_view payload);
  // True when the reply to a command is whole.
  bool from_server(std::string_view payload);

  // A query as this client would send it.
  [[nodiscard]] std::string query_payload(std::string_view sql) const;

  [[nodiscard]] bool is_logging_in() const { return expected_ <= Expected::login; }
  [[nodiscard]] bool has_client_spoken() const { return spoken_; }
  [[nodiscard]] uint64_t id() const { return id_; }
  [[nodiscard]] bool in_transaction() const;
  [[nodiscard]] bool autocommits() const;
  [[nodiscard]] const Reply& reply() const { return reply_; }

  bool keeps_rows = true;  // else only a first row of one column is read, and there is no digest

 private:
  enum class Expected : uint8_t {
    greeting,
    login,
    nothing,
    result,
    one_packet,
    columns,
    columns_end,
    rows,
    prepared,
    skipped
  };

  struct Prepared {
    std::string sql;
    size_t parameters = 0;
    std::vector<uint16_t> types;  // a client may leave them out when it executes again
    std::set<size_t> sent_apart;
  };

  std::string read_query(Reader& reader) const;
  std::string read_execute(Reader& reader);
  std::vector<Value> read_values(Reader& reader, size_t count, Prepared& statement) const;
  bool read_result(Reader& reader);
  bool read_prepared(Reader& reader);
  void read_column(Reader& reader);
  bool read_row(Reader& reader);
  bool read_status(Reader& reader, bool is_ok);
  [[nodiscard]] bool has(uint32_t capability) const { return (capabilities_ & capability) != 0; }

  Expected expected_ = Expected::greeting;
  uint32_t capabilities_ = 0;
  uint64_t id_ = 0;
  uint64_t status_ = 2;
  bool binary_ = false;
  bool first_set_ = true;
  bool reads_first_row_ = false;
  bool spoken_ = false;
  uint64_t packets_left_ = 0;
  std::vector<std::pair<std::string, uint16_t>> columns_;
  std::string preparing_;
  uint32_t last_prepared_ = 0;
  std::map<uint32_t, Prepared> prepared_;
  Reply reply_;
};

}  // namespace locktest::proxy
