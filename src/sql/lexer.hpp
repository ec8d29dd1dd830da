#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace locktest {

struct Token {
  enum class Kind : uint8_t {
    word,
    quoted_name,
    string,
    placeholder,
    symbol,
    line_comment,
    block_comment,
    version_mark,  // either end of /*!50003 ... */, whose inside the server runs
  };

  Kind kind = Kind::symbol;
  std::string_view text;

  // Whether this is the word or symbol, which is given in lower case.
  [[nodiscard]] bool is(std::string_view keyword) const;
  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> keywords) const;
  [[nodiscard]] bool is_code() const { return kind <= Kind::symbol; }
  // What it adds to the number of open brackets.
  [[nodiscard]] int depth_change() const { return static_cast<int>(is("(")) - static_cast<int>(is(")")); }

  // The text without its quotes, or a placeholder's name.
  [[nodiscard]] std::string name() const;
};

// The length of the ":name" or ":{name}" that starts `text`, or 0.
size_t placeholder_length(std::string_view text);

// Whether ":name" could stand for it.
bool is_name(std::string_view text);

// Cuts MySQL's dialect into tokens, which are views of the input. White space is dropped.
class SqlLexer {
 public:
  explicit SqlLexer(std::string_view sql, bool backslash_escapes = true)
      : sql_(sql), backslash_escapes_(backslash_escapes) {}

  std::optional<Token> next();
  void seek(size_t offset) { at_ = offset; }

  // Whether a quote or a comment ran to the end of the input.
  [[nodiscard]] bool unclosed() const { return unclosed_; }

 private:
  Token take(Token::Kind kind, size_t length);
  Token quoted(std::string_view rest);
  Token slash_star(std::string_view rest);
  [[nodiscard]] bool is_label(std::string_view placeholder) const;

  std::string_view sql_;
  bool backslash_escapes_;
  size_t at_ = 0;
  bool in_version_comment_ = false;
  bool unclosed_ = false;
};

}  // namespace locktest
