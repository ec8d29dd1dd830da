#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/value.hpp"
#include "sql/tokens.hpp"

namespace locktest {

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

// One SQL statement, with what can be told about it without a server. Names are in lower case.
struct Statement {
  enum class Effect : uint8_t {
    plain_read,
    locking_read,
    write,
    session,  // it touches only its own connection, as SAVEPOINT does
    begin,
    commit,
    rollback,
    get_lock,
    release_lock,
    barrier,     // it writes no row, but may block or free anyone, as LOCK TABLES does
    definition,  // DDL
    unknown,
  };

  Location where;
  std::string text;
  std::vector<Placeholder> placeholders;
  std::vector<Qualifier> qualifiers;
  Names creates;                        // the tables, views and routines that it can make
  std::set<std::string> zone_names;     // its strings that look like the name of a time zone
  std::set<std::string> variables_set;  // user variables
  std::set<std::string> variables_read;
  bool reads_clock = false;
  bool is_random = false;
  bool is_dynamic = false;  // it runs SQL that is made at run time
  bool sets_isolation = false;

  // The rest is left empty for setup statements, which can be large.
  Effect effect = Effect::unknown;
  std::string table;  // the first that it names; for a write, the one that it writes
  bool writes_only_table = false;
  bool inserts = false;
  bool only_updates = false;  // no row comes or goes
  bool no_wait = false;
  bool skips_locked = false;
  bool has_subquery = false;
  bool uses_session = false;   // it matters which connection runs it
  bool reads_session = false;  // as LAST_INSERT_ID() does
  Names filter;                // the columns that its WHERE compares with one value
  Names columns;
  bool has_more_columns = false;  // as with SELECT *
  std::set<std::string> words;    // the tables it names are among them

  [[nodiscard]] bool reads_table() const { return !table.empty(); }
  [[nodiscard]] bool locks_rows() const { return effect == Effect::locking_read || effect == Effect::write; }
  [[nodiscard]] bool aggregates() const { return words.contains("count") || words.contains("sum"); }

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

// Notes what matters in any statement, the setup's too. The tokens are those of its text.
void scan(const Tokens& tokens, Statement& statement);

// Notes what the statement does.
void classify(const Tokens& tokens, Statement& statement);

// Both, for SQL that is not ours to refuse.
Statement classified(std::string text);

// The body of a view, a routine or a trigger, as one statement that does all that its statements do.
Statement classified_body(std::string text);

// Whether the text, in lower case, looks like "utc" or "asia/seoul".
bool is_zone_name(std::string_view text);

// From its first WHERE on; empty if it has none. Statements with one condition mean the same rows.
std::string_view condition_of(std::string_view sql);

// The text with a ? for each literal or list of literals, which is the same each time an application sends it.
std::string shape_of(std::string_view sql);

}  // namespace locktest
