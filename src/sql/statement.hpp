#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/value.hpp"

namespace locktest {

// Where a statement stands decides what it may do.
enum class SqlRole : uint8_t { setup, step, check };

struct Placeholder {
  size_t offset = 0;
  size_t length = 0;
  std::string name;
};

// The "shop" of "shop.stock", where it could name a database.
struct Qualifier {
  std::string name;
  bool only_read = false;

  bool operator==(const Qualifier&) const = default;
};

// One SQL statement of a scenario, with what can be told about it without a server.
struct Statement {
  enum class Effect : uint8_t { plain_read, locking_read, write, other };

  Location where;
  std::string text;
  std::vector<Placeholder> placeholders;
  std::vector<Qualifier> qualifiers;
  bool reads_clock = false;

  // The rest is left empty for setup statements, which can be large.
  Effect effect = Effect::other;
  bool reads_table = false;
  bool only_updates = false;  // no row comes or goes
  bool uses_session = false;  // it matters which connection runs it
  Names columns;
  bool has_more_columns = false;  // as with SELECT *
  std::set<std::string> words;    // in lower case; the tables it names are among them

  // Replaces `sql` with the text, in which placeholder i has become the literal of value_of(i).
  template <class Lookup>
  void render(std::string& sql, Lookup value_of) const {
    sql.clear();
    size_t copied = 0;
    for (size_t i = 0; i < placeholders.size(); ++i) {
      sql.append(text, copied, placeholders[i].offset - copied);
      if (!sql.empty() && std::isalnum(static_cast<unsigned char>(sql.back())) != 0) sql += ' ';
      value_of(i).append_literal(sql);
      copied = placeholders[i].offset + placeholders[i].length;
    }
    sql.append(text, copied);
  }
};

// Throws UsageError for SQL that may not stand in that role.
Statement parse_statement(std::string text, const Location& where, SqlRole role);

}  // namespace locktest
