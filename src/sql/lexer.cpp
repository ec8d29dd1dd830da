#include "sql/lexer.hpp"

#include <algorithm>

namespace locktest {
namespace {

using Kind = Token::Kind;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_space(char letter) { return static_cast<unsigned char>(letter) <= ' '; }
char to_lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 0x20) : letter; }

bool is_name_letter(char letter) {
  const char lowered = to_lower(letter);
  return (lowered >= 'a' && lowered <= 'z') || is_digit(letter) || letter == '_' || (letter & 0x80) != 0;
}

bool is_word_letter(char letter) { return is_name_letter(letter) || letter == '$'; }

template <class Predicate>
size_t run_length(std::string_view text, Predicate belongs) {
  return static_cast<size_t>(std::find_if_not(text.begin(), text.end(), belongs) - text.begin());
}

}  // namespace

bool Token::is(std::string_view keyword) const {
  return std::equal(text.begin(), text.end(), keyword.begin(), keyword.end(),
                    [](char mine, char theirs) { return to_lower(mine) == theirs; });
}

bool Token::is_any(std::initializer_list<std::string_view> keywords) const {
  return std::any_of(keywords.begin(), keywords.end(), [this](std::string_view keyword) { return is(keyword); });
}

std::string Token::name() const {
  if (kind == Kind::placeholder) return std::string(text[1] == '{' ? text.substr(2, text.size() - 3) : text.substr(1));
  if (kind != Kind::quoted_name && kind != Kind::string) return std::string(text);
  std::string unquoted;
  for (size_t i = 1; i + 1 < text.size(); i += text[i] == text[0] ? 2U : 1U) unquoted += text[i];
  return unquoted;
}

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && run_length(text, is_name_letter) == text.size();
}

size_t placeholder_length(std::string_view text) {
  if (!text.starts_with(':')) return 0;
  const bool braced = text.starts_with(":{");
  const std::string_view rest = text.substr(braced ? 2 : 1);
  const size_t length = run_length(rest, is_name_letter);
  if (length == 0 || is_digit(rest[0])) return 0;
  if (!braced) return length + 1;
  return rest.substr(length).starts_with('}') ? length + 3 : 0;
}

std::optional<Token> SqlLexer::next() {
  at_ += run_length(sql_.substr(at_), is_space);
  const std::string_view rest = sql_.substr(at_);
  if (rest.empty()) return std::nullopt;
  const char first = rest[0];
  if (is_word_letter(first)) return take(Kind::word, run_length(rest, is_word_letter));
  if (first == '\'' || first == '"' || first == '`') return quoted(rest);
  if (first == '#' || (rest.starts_with("--") && (rest.size() == 2 || is_space(rest[2])))) {
    return take(Kind::line_comment, rest.find('\n'));
  }
  if (rest.starts_with("/*")) return slash_star(rest);
  if (in_version_comment_ && rest.starts_with("*/")) {
    in_version_comment_ = false;
    return take(Kind::version_mark, 2);
  }
  const size_t length = in_version_comment_ ? 0 : placeholder_length(rest);
  if (length > 0 && !is_label(rest.substr(0, length))) return take(Kind::placeholder, length);
  return take(Kind::symbol, 1);
}

Token SqlLexer::take(Kind kind, size_t length) {
  const Token token{kind, sql_.substr(at_, length)};
  at_ += token.text.size();
  return token;
}

Token SqlLexer::quoted(std::string_view rest) {
  const char quote = rest[0];
  const Kind kind = quote == '`' ? Kind::quoted_name : Kind::string;
  for (size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == quote) {
      if (i + 1 == rest.size() || rest[i + 1] != quote) return take(kind, i + 1);
      ++i;
    } else if (rest[i] == '\\' && backslash_escapes_ && kind == Kind::string) {
      ++i;
    }
  }
  unclosed_ = true;
  return take(kind, rest.size());
}

Token SqlLexer::slash_star(std::string_view rest) {
  // MariaDB's dumps open with a note to its client, written as a comment for a version that will never be.
  const bool is_client_note = rest.starts_with("/*M!999999") || rest.starts_with("/*!999999");
  if ((rest.starts_with("/*!") || rest.starts_with("/*M!")) && !is_client_note) {
    in_version_comment_ = true;
    const size_t opener = rest.find('!') + 1;
    return take(Kind::version_mark, opener + run_length(rest.substr(opener), is_digit));
  }
  const size_t end = rest.find("*/", 2);
  unclosed_ = unclosed_ || end == std::string_view::npos;
  return take(Kind::block_comment, end == std::string_view::npos ? end : end + 2);
}

// In a stored program, "again:LOOP" labels a block.
bool SqlLexer::is_label(std::string_view placeholder) const {
  const bool follows_name = at_ > 0 && (is_word_letter(sql_[at_ - 1]) || sql_[at_ - 1] == '`');
  return follows_name && Token{Kind::word, placeholder.substr(1)}.is_any({"begin", "loop", "repeat", "while", "for"});
}

}  // namespace locktest
