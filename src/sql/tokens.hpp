#pragma once

#include <vector>

#include "sql/lexer.hpp"

namespace locktest {

// The tokens of one statement that the server acts on. Any index may be read, so that patterns can look around.
class Tokens {
 public:
  Tokens(std::string_view sql, bool backslash_escapes) {
    SqlLexer lexer(sql, backslash_escapes);
    while (const auto token = lexer.next()) {
      if (token->is_code()) tokens_.push_back(*token);
    }
    unclosed_ = lexer.unclosed();
    while (!tokens_.empty() && tokens_.back().is(";")) {
      terminators_.push_back(tokens_.back());
      tokens_.pop_back();
    }
  }

  const Token& operator[](size_t index) const { return index < tokens_.size() ? tokens_[index] : nothing_; }
  [[nodiscard]] size_t size() const { return tokens_.size(); }
  [[nodiscard]] auto begin() const { return tokens_.begin(); }
  [[nodiscard]] auto end() const { return tokens_.end(); }
  [[nodiscard]] bool unclosed() const { return unclosed_; }

  // The first of the semicolons that end the statement, if any do.
  [[nodiscard]] const Token* terminator() const { return terminators_.empty() ? nullptr : &terminators_.back(); }

 private:
  std::vector<Token> tokens_;
  std::vector<Token> terminators_;
  Token nothing_;
  bool unclosed_ = false;
};

}  // namespace locktest
