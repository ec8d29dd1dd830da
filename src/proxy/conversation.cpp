#include "proxy/conversation.hpp"

#include "base/hash.hpp"
#include "sql/lexer.hpp"

namespace locktest::proxy {
namespace {

constexpr uint32_t deprecate_eof = 1U << 24;
constexpr uint32_t query_attributes = 1U << 27;
// COMPRESS, LOCAL_FILES, SSL, OPTIONAL_RESULTSET_METADATA and ZSTD.
constexpr uint32_t hiding = 1U << 5 | 1U << 7 | 1U << 11 | 1U << 25 | 1U << 26;

constexpr uint64_t in_transaction_flag = 1;
constexpr uint64_t autocommit_flag = 2;
constexpr uint64_t more_results_flag = 8;
constexpr uint64_t cursor_flag = 0x40;

enum Code : uint8_t {
  quit = 0x01,
  query = 0x03,
  field_list = 0x04,
  change_user = 0x11,
  prepare = 0x16,
  execute = 0x17,
  send_long_data = 0x18,
  close = 0x19,
  fetch = 0x1C,
  reset_connection = 0x1F,
};

std::string filled_in(const std::string& sql, const std::vector<Value>& values) {
  std::string text;
  const char* copied = sql.data();
  auto value = values.begin();
  SqlLexer lexer(sql);
  while (const auto token = lexer.next()) {
    if (!token->is("?") || value == values.end()) continue;
    text.append(copied, token->text.data());
    (value++)->append_literal(text);
    copied = token->text.data() + 1;
  }
  return text.append(copied, sql.data() + sql.size());
}

bool is_set(std::string_view bits, size_t index) { return (bits[index / 8] >> (index % 8) & 1) != 0; }

}  // namespace

void Conversation::mask_greeting(char* payload, size_t size) {
  const size_t version_end = std::string_view(payload, size).find('\0');
  constexpr size_t low = 14;  // past the id and the first part of the scramble
  constexpr size_t high = low + 5;
  constexpr size_t mariadb = high + 9;  // its own capabilities, such as leaving out the columns
  if (size == 0 || payload[0] != 10 || version_end == std::string_view::npos || version_end + mariadb + 4 > size) {
    return;
  }
  char* fields = payload + version_end;
  for (const auto& [at, shift] : {std::pair{low, 0}, {low + 1, 8}, {high, 16}, {high + 1, 24}}) {
    fields[at] = static_cast<char>(fields[at] & ~static_cast<char>(hiding >> shift));
  }
  std::fill_n(fields + mariadb, 4, '\0');
}

bool Conversation::in_transaction() const { return (status_ & in_transaction_flag) != 0; }
bool Conversation::autocommits() const { return (status_ & autocommit_flag) != 0; }

std::string Conversation::query_payload(std::string_view sql) const {
  return (has(query_attributes) ? std::string("\x03\x00\x01", 3) : "\x03").append(sql);
}

std::optional<Command> Conversation::from_client(std::string_view payload) {
  Reader reader(payload);
  if (is_logging_in()) {
    if (!has_client_spoken()) capabilities_ &= static_cast<uint32_t>(reader.integer(4));
    spoken_ = true;
    return std::nullopt;
  }
  const auto code = static_cast<uint8_t>(reader.integer(1));
  Command command{.has_reply = code != quit && code != close && code != send_long_data,
                  .resets = code == change_user || code == reset_connection};
  reply_ = {};
  first_set_ = true;
  binary_ = code != query;
  expected_ = !command.has_reply ? Expected::nothing : code == change_user ? Expected::login : Expected::one_packet;
  if (command.resets) prepared_.clear();
  if (code == query || code == execute) {
    command.sql = code == query ? read_query(reader) : read_execute(reader);
    expected_ = Expected::result;
  } else if (code == prepare) {
    preparing_ = reader.rest();
    expected_ = Expected::prepared;
  } else if (code == fetch || code == field_list) {
    first_set_ = false;
    expected_ = Expected::rows;
  } else if (code == close) {
    prepared_.erase(static_cast<uint32_t>(reader.integer(4)));
  } else if (code == send_long_data) {
    const auto statement = prepared_.find(static_cast<uint32_t>(reader.integer(4)));
    if (statement != prepared_.end()) statement->second.sent_apart.insert(reader.integer(2));
  }
  return command;
}

std::vector<Value> Conversation::read_values(Reader& reader, size_t count, Prepared& statement) const {
  if (count > UINT16_MAX) throw ProtocolError("a statement has too many values");
  const std::string_view nulls = reader.bytes((count + 7) / 8);
  if (reader.integer(1) != 0) {
    statement.types.clear();
    while (statement.types.size() < count) {
      statement.types.push_back(static_cast<uint16_t>(reader.integer(2)));
      if (has(query_attributes)) reader.packed_text();
    }
  }
  std::vector<Value> values;
  for (size_t i = 0; i < std::min(count, statement.types.size()); ++i) {
    if (statement.sent_apart.contains(i)) {
      values.push_back(Value::of_text("..."));
    } else {
      values.push_back(is_set(nulls, i) ? Value{} : reader.binary_value(statement.types[i]));
    }
  }
  return values;
}

std::string Conversation::read_query(Reader& reader) const {
  if (has(query_attributes)) {
    const uint64_t count = reader.packed_integer();
    reader.packed_integer();
    Prepared attributes;
    if (count > 0) read_values(reader, count, attributes);
  }
  return std::string(reader.rest());
}

std::string Conversation::read_execute(Reader& reader) {
  const auto number = static_cast<uint32_t>(reader.integer(4));
  const auto found = prepared_.find(number == UINT32_MAX ? last_prepared_ : number);
  if (found == prepared_.end()) return "";
  Prepared& statement = found->second;
  std::vector<Value> values;
  try {
    constexpr uint64_t has_count_flag = 8;
    const bool has_count = (reader.integer(1) & has_count_flag) != 0 || statement.parameters > 0;
    reader.integer(4);
    const size_t count = has(query_attributes) && has_count ? reader.packed_integer() : statement.parameters;
    if (count > 0) values = read_values(reader, count, statement);
  } catch (const ProtocolError&) {
    values.clear();  // they go on in another packet, and the statement is still known
  }
  statement.sent_apart.clear();
  return filled_in(statement.sql, values);
}

bool Conversation::from_server(std::string_view payload) {
  Reader reader(payload);
  if (payload.starts_with('\xFF')) {
    reply_.error = static_cast<unsigned>(Reader(payload.substr(1)).integer(2));
    reply_.message = payload.substr(std::min<size_t>(payload.size(), payload.substr(3).starts_with('#') ? 9 : 3));
    // An error has no status, and these two end the transaction.
    if (reply_.error == 1213 || reply_.error == 1020) status_ &= ~in_transaction_flag;
    expected_ = Expected::nothing;
    return true;
  }
  switch (expected_) {
    case Expected::greeting:
      reader.bytes(payload.find('\0') + 1);
      id_ = reader.integer(4);
      reader.bytes(9);
      capabilities_ = static_cast<uint32_t>(reader.integer(2));
      reader.bytes(3);
      capabilities_ |= static_cast<uint32_t>(reader.integer(2) << 16);
      expected_ = Expected::login;
      return false;
    case Expected::login:
      return payload.starts_with('\0') && read_status(reader, true);
    case Expected::result:
      return read_result(reader);
    case Expected::prepared:
      return read_prepared(reader);
    case Expected::columns:
      read_column(reader);
      return false;
    case Expected::columns_end:
      read_status(reader, false);
      expected_ = (status_ & cursor_flag) != 0 ? Expected::nothing : Expected::rows;
      return expected_ == Expected::nothing;
    case Expected::rows:
      return read_row(reader);
    case Expected::skipped:
      if (--packets_left_ > 0) return false;
      break;
    case Expected::one_packet:
      if (payload.starts_with('\0')) read_status(reader, true);
      break;
    case Expected::nothing:
      break;
  }
  expected_ = Expected::nothing;
  return true;
}

// An OK or an EOF packet. True unless more results follow.
bool Conversation::read_status(Reader& reader, bool is_ok) {
  reader.bytes(1);
  if (is_ok) {
    const uint64_t count = reader.packed_integer();
    reply_.insert_id = reader.packed_integer();
    if (!reply_.has_rows) reply_.count += count;
  } else {
    reader.bytes(2);
  }
  status_ = reader.integer(2);
  expected_ = (status_ & more_results_flag) != 0 ? Expected::result : Expected::nothing;
  return expected_ == Expected::nothing;
}

bool Conversation::read_result(Reader& reader) {
  if (reader.rest().starts_with('\0')) return read_status(reader, true);
  packets_left_ = reader.packed_integer();
  first_set_ = !std::exchange(reply_.has_rows, true);
  if (first_set_) reply_.count = 0;
  columns_.clear();
  reads_first_row_ = first_set_ && (keeps_rows || packets_left_ == 1);
  expected_ = Expected::columns;
  return false;
}

bool Conversation::read_prepared(Reader& reader) {
  reader.bytes(1);
  last_prepared_ = static_cast<uint32_t>(reader.integer(4));
  const uint64_t columns = reader.integer(2);
  const uint64_t parameters = reader.integer(2);
  prepared_[last_prepared_] = {std::move(preparing_), parameters};
  packets_left_ = 0;
  for (const uint64_t count : {columns, parameters}) {
    packets_left_ += count + (count > 0 && !has(deprecate_eof) ? 1 : 0);
  }
  expected_ = packets_left_ > 0 ? Expected::skipped : Expected::nothing;
  return packets_left_ == 0;
}

void Conversation::read_column(Reader& reader) {
  if (reads_first_row_) {
    for (int skipped = 0; skipped < 4; ++skipped) {
      reader.packed_text();  // catalogue, database, and two names of its table
    }
    const std::string_view name = reader.packed_text();
    reader.packed_text();
    reader.bytes(7);
    const uint64_t type = reader.integer(1);
    constexpr uint64_t unsigned_flag = 32;
    columns_.emplace_back(name, static_cast<uint16_t>(type | ((reader.integer(2) & unsigned_flag) != 0 ? 0x8000 : 0)));
  }
  if (--packets_left_ == 0) expected_ = has(deprecate_eof) ? Expected::rows : Expected::columns_end;
}

bool Conversation::read_row(Reader& reader) {
  const std::string_view payload = reader.rest();
  constexpr size_t longest_payload = 0xFFFFFF;  // a row that starts with this byte is at least as long
  const bool is_whole = payload.size() < longest_payload;
  if (payload.starts_with('\xFE') && is_whole) return read_status(reader, has(deprecate_eof) && payload.size() > 5);
  if (keeps_rows) reply_.digest = mix(reply_.digest, payload);
  if (!first_set_ || reply_.count++ > 0 || !is_whole) return false;
  const std::string_view nulls = binary_ ? reader.bytes(1 + (columns_.size() + 9) / 8).substr(1) : "";
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto& [name, type] = columns_[i];
    reply_.row.emplace_back(name, !binary_               ? reader.text_value()
                                  : is_set(nulls, i + 2) ? Value{}
                                                         : reader.binary_value(type));
  }
  return false;
}

}  // namespace locktest::proxy
