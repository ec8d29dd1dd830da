#include "sql/script.hpp"

#include "sql/guard.hpp"
#include "sql/tokens.hpp"

namespace locktest {
namespace {

// The account in DEFINER=`app`@`%` is unlikely to exist here, and naming it takes a privilege.
std::string without_definer(std::string_view sql, const Tokens& tokens) {
  for (size_t i = 0; i < tokens.size() && tokens[0].is("create"); ++i) {
    if (!tokens[i].is("definer") || !tokens[i + 1].is("=") || !tokens[i + 3].is("@") || i + 4 >= tokens.size()) {
      continue;
    }
    const std::string_view host = tokens[i + 4].text;
    return std::string(sql.data(), tokens[i].text.data()).append(host.data() + host.size(), sql.data() + sql.size());
  }
  return std::string(sql);
}

class Splitter {
 public:
  Splitter(std::string_view script, const std::string& file) : script_(script), lexer_(script), where_{file, 1} {}

  std::vector<Statement> split() {
    while (const auto token = lexer_.next()) {
      const auto at = static_cast<size_t>(token->text.data() - script_.data());
      if (token->kind == Token::Kind::line_comment || token->kind == Token::Kind::block_comment) continue;
      if (start_ == none && token->is("delimiter")) {
        change_delimiter(at + token->text.size());
        continue;
      }
      if (start_ == none) start_ = at;
      if (token->kind != Token::Kind::word && token->kind != Token::Kind::symbol) continue;
      // The delimiter can end a word, as in END$$.
      const size_t found = script_.substr(at, token->text.size() + delimiter_.size() - 1).find(delimiter_);
      if (found == none) continue;
      finish(at + found);
      lexer_.seek(at + found + delimiter_.size());
    }
    if (start_ != none) finish(script_.size());
    return std::move(statements_);
  }

 private:
  static constexpr size_t none = std::string_view::npos;

  void change_delimiter(size_t from) {
    const size_t line_end = std::min(script_.find('\n', from), script_.size());
    delimiter_ = trim(script_.substr(from, line_end - from));
    if (delimiter_.empty()) locate(from).fail("DELIMITER needs the text that ends a statement");
    lexer_.seek(line_end);
  }

  const Location& locate(size_t offset) {
    where_.line += static_cast<int>(std::count(script_.begin() + counted_, script_.begin() + offset, '\n'));
    counted_ = offset;
    return where_;
  }

  void finish(size_t end) {
    const size_t start = std::exchange(start_, none);
    const std::string_view sql = script_.substr(start, end - start);
    constexpr size_t telling_length = 4096;  // the rest of a long statement is data
    const Tokens head(sql.substr(0, telling_length), true);
    if ((head.size() == 0 && sql.size() <= telling_length) || is_dump_boilerplate(head)) return;
    statements_.push_back(parse_statement(without_definer(sql, head), locate(start), SqlRole::setup));
  }

  std::string_view script_;
  SqlLexer lexer_;
  Location where_;
  std::string_view delimiter_ = ";";
  size_t start_ = none;
  size_t counted_ = 0;
  std::vector<Statement> statements_;
};

}  // namespace

std::vector<Statement> parse_sql_file(std::string_view script, const std::string& file) {
  return Splitter(script, file).split();
}

std::optional<Statement> with_mariadb_collations(const Statement& statement) {
  constexpr std::string_view family = "utf8mb4_0900_";
  if (statement.text.find(family) == std::string::npos) return std::nullopt;
  std::string text;
  const char* copied = statement.text.data();
  for (const Token& token : Tokens(statement.text, true)) {
    if (token.kind != Token::Kind::word || !token.text.starts_with(family)) continue;
    const std::string_view rules = token.text.substr(family.size());
    text.append(copied, token.text.data())
        .append(rules == "bin" ? "utf8mb4_nopad_" : "utf8mb4_uca1400_nopad_")
        .append(rules);
    copied = token.text.data() + token.text.size();
  }
  return parse_statement(text.append(copied, statement.text.data() + statement.text.size()), statement.where,
                         SqlRole::setup);
}

}  // namespace locktest
