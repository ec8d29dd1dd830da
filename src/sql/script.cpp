#include "sql/script.hpp"

#include <boost/algorithm/string/erase.hpp>

#include "sql/guard.hpp"
#include "sql/outline.hpp"
#include "sql/qualifiers.hpp"

namespace locktest {
namespace {

const char* end_of(const Token& token) { return token.text.data() + token.text.size(); }

// The account in DEFINER=`app`@`%` is unlikely to exist here, and naming it takes a privilege.
std::string without_definer(std::string_view sql, const Tokens& tokens) {
  for (size_t i = 0; i < tokens.size() && tokens[0].is("create"); ++i) {
    if (tokens[i].is("definer") && tokens[i + 1].is("=") && tokens[i + 3].is("@") && i + 4 < tokens.size()) {
      return std::string(sql.data(), tokens[i].text.data()).append(end_of(tokens[i + 4]), sql.data() + sql.size());
    }
  }
  return std::string(sql);
}

std::string without_qualifiers(const std::string& sql, const Names& databases) {
  const Tokens tokens(sql, true);
  std::string text;
  const char* copied = sql.data();
  for_each_qualifier(tokens, [&](size_t at, const Qualifier& qualifier) {
    if (!contains(databases, qualifier.name)) return;
    text.append(copied, tokens[at].text.data());
    copied = end_of(tokens[at + 1]);
  });
  return text.append(copied, sql.data() + sql.size());
}

bool sets_replication_state(const Tokens& tokens) {
  return tokens[0].is("set") && std::any_of(tokens.begin(), tokens.end(), [](const Token& token) {
           return token.is_any({"gtid_purged", "gtid_slave_pos", "sql_log_bin"});
         });
}

// " CHARACTER SET x COLLATE y", as far as a CREATE DATABASE has them. Its tables inherit these.
std::string database_options(const Tokens& tokens) {
  std::string options;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string value = tokens[i + (tokens[i + 1].is("=") ? 2 : 1)].name();
    if (!tokens[i].is_any({"set", "charset", "collate"}) || !is_name(value)) continue;
    options += (tokens[i].is("collate") ? " COLLATE " : " CHARACTER SET ") + value;
  }
  return options;
}

class Splitter {
 public:
  Splitter(std::string_view script, const std::string& file) : script_(script), lexer_(script), where_{file, 1} {}

  std::vector<Statement> split() {
    while (const auto token = lexer_.next()) {
      const auto at = static_cast<size_t>(token->text.data() - script_.data());
      if (token->kind == Token::Kind::line_comment) note_header(token->text);
      if (token->kind == Token::Kind::line_comment || token->kind == Token::Kind::block_comment) continue;
      if (start_ == none && token->is("delimiter")) {
        change_delimiter(at + token->text.size());
        continue;
      }
      if (start_ == none) start_ = at;
      if (token->kind != Token::Kind::word && token->kind != Token::Kind::symbol) continue;
      // The delimiter can end a word, as in END$$.
      const size_t found = script_.substr(at, token->text.size() + delimiter_.size() - 1).find(delimiter_);
      if (found == none || ends_inside_block(at + found)) continue;
      finish(at + found);
      lexer_.seek(at + found + delimiter_.size());
    }
    if (start_ != none) finish(script_.size());
    return std::move(statements_);
  }

 private:
  static constexpr size_t none = std::string_view::npos;
  static constexpr size_t telling_length = 4096;  // the rest of a long statement is data

  // mysqldump names its database in a comment, also where it writes no USE.
  void note_header(std::string_view comment) {
    constexpr std::string_view label = "Database: ";
    if (comment.starts_with("-- Host: ") && comment.find(label) != none) {
      databases_.push_back(lower(trim(comment.substr(comment.find(label) + label.size()))));
    }
  }

  void change_delimiter(size_t from) {
    const size_t line_end = std::min(script_.find('\n', from), script_.size());
    const std::string_view rest = trim(script_.substr(from, line_end - from));
    delimiter_ = rest.substr(0, rest.find_first_of(" \t"));
    if (delimiter_.empty()) locate(from).fail("DELIMITER needs the text that ends a statement");
    lexer_.seek(line_end);
  }

  // A migration tool sends a file whole, so its stored programs come with no DELIMITER.
  [[nodiscard]] bool ends_inside_block(size_t end) const {
    constexpr size_t opening_length = 32;
    const std::string_view sql = script_.substr(start_, end - start_);
    return delimiter_ == ";" && Tokens(sql.substr(0, opening_length), true)[0].is("create") &&
           outline_of(Tokens(sql, true)).open;
  }

  const Location& locate(size_t offset) {
    where_.line += static_cast<int>(std::count(script_.begin() + counted_, script_.begin() + offset, '\n'));
    counted_ = offset;
    return where_;
  }

  // Under another delimiter the client sends several statements at once.
  void finish(size_t end) {
    size_t start = std::exchange(start_, none);
    const Tokens tokens(script_.substr(start, delimiter_ == ";" ? 0 : end - start), true);
    for (size_t last = outline_of(tokens).end; last < tokens.size(); last = outline_of(tokens, last + 1).end) {
      const auto semicolon = static_cast<size_t>(tokens[last].text.data() - script_.data());
      add(start, semicolon);
      start = script_.find_first_not_of(" \t\r\n", semicolon + 1);
    }
    add(start, end);
  }

  void add(size_t start, size_t end) {
    const std::string_view sql = script_.substr(start, end - start);
    const Tokens head(sql.substr(0, telling_length), true);
    if ((head.size() == 0 && sql.size() <= telling_length) || sets_replication_state(head)) return;
    if (head[0].is("use")) return databases_.push_back(lower(head[1].name()));
    if (head[0].is_any({"create", "alter", "drop"}) && head[1].is_any({"database", "schema"})) {
      if (head[0].is("create")) databases_.push_back(lower(head[head[2].is("if") ? 5 : 2].name()));
      const std::string options = database_options(head);
      if (!options.empty()) statements_.push_back({.where = locate(start), .text = "ALTER DATABASE" + options});
      return;
    }
    Statement statement = parse_statement(without_definer(sql, head), locate(start), SqlRole::setup);
    if (std::any_of(statement.qualifiers.begin(), statement.qualifiers.end(),
                    [&](const Qualifier& qualifier) { return contains(databases_, qualifier.name); })) {
      statement = parse_statement(without_qualifiers(statement.text, databases_), where_, SqlRole::setup);
    }
    statements_.push_back(std::move(statement));
  }

  std::string_view script_;
  SqlLexer lexer_;
  Location where_;
  std::string_view delimiter_ = ";";
  size_t start_ = none;
  size_t counted_ = 0;
  Names databases_;  // what the script calls its own
  std::vector<Statement> statements_;
};

// Collations are taken as later versions of MariaDB read them.
std::optional<std::string> mariadb_name(std::string_view name) {
  if (name == "cte_max_recursion_depth") return "max_recursive_iterations";
  constexpr std::string_view family = "utf8mb4_0900_";
  if (!name.starts_with(family)) return std::nullopt;
  const std::string rules(name.substr(family.size()));
  return (rules == "bin" ? "utf8mb4_nopad_" : "utf8mb4_uca1400_nopad_") + rules;
}

std::optional<std::string> mysql_collation(std::string_view name) {
  if (name == "utf8mb4_nopad_bin") return "utf8mb4_0900_bin";
  if (name.starts_with("utf8mb3_uca1400_")) return name.ends_with("_cs") ? "utf8mb3_bin" : "utf8mb3_unicode_ci";
  if (!name.starts_with("utf8mb4_uca1400_")) return std::nullopt;
  return name.ends_with("_cs") ? "utf8mb4_0900_as_cs" : "utf8mb4_0900_" + std::string(name.substr(name.size() - 5));
}

}  // namespace

std::vector<Statement> parse_sql_file(std::string_view script, const std::string& file) {
  return Splitter(script, file).split();
}

std::optional<std::string> translated(std::string_view sql, bool for_mariadb) {
  const auto has = [&](std::string_view part) { return sql.find(part) != std::string_view::npos; };
  if (for_mariadb ? !has("_0900_") && !has("cte_max_recursion_depth")
                  : !has("_uca1400_") && !has("_nopad_") && !has("NO_AUTO_CREATE_USER")) {
    return std::nullopt;
  }
  const Tokens tokens(sql, true);
  std::string text;
  const char* copied = sql.data();
  for (const Token& token : tokens) {
    std::optional<std::string> other;
    if (token.kind == Token::Kind::word) {
      other = for_mariadb ? mariadb_name(token.text) : mysql_collation(token.text);
    } else if (!for_mariadb && tokens[0].is("set")) {
      other = boost::algorithm::erase_first_copy(std::string(token.text), "NO_AUTO_CREATE_USER");
    }
    if (!other) continue;
    text.append(copied, token.text.data()).append(*other);
    copied = end_of(token);
  }
  return text.append(copied, sql.data() + sql.size());
}

}  // namespace locktest
