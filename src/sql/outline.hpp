#pragma once

#include <vector>

#include "sql/tokens.hpp"

namespace locktest {

// Where a statement ends, and the simple statements that it is made of. All places are indexes of tokens.
struct Outline {
  struct Part {
    size_t first = 0;
    size_t end = 0;
  };

  std::vector<Part> parts;  // a stored program's header, and then each statement of its body
  size_t body = 0;          // where a stored program's body starts, or 0
  size_t end = 0;           // of the whole: its semicolon, or the number of tokens
  bool open = false;        // the tokens ran out inside a block
};

Outline outline_of(const Tokens& tokens, size_t first = 0);

// The word that says what the CREATE, ALTER or DROP at `verb` acts on.
size_t defined_object(const Tokens& tokens, size_t verb);

}  // namespace locktest
