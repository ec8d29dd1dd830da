#include "sql/outline.hpp"

namespace locktest {
namespace {

// The first of these words outside every parenthesis and CASE, or else the end of the statement.
size_t find_word(const Tokens& tokens, size_t at, std::initializer_list<std::string_view> words) {
  for (int depth = 0; at < tokens.size() && !tokens[at].is(";"); ++at) {
    if (tokens[at - 1].is(".")) continue;
    if (depth == 0 && tokens[at].is_any(words)) break;
    if (tokens[at].is_any({"(", "case"})) ++depth;
    if (tokens[at].is_any({")", "end"}) && depth > 0) --depth;
  }
  return at;
}

size_t past_parentheses(const Tokens& tokens, size_t at) {
  at = find_word(tokens, at, {"("});
  for (int depth = 0; at < tokens.size(); ++at) {
    depth += tokens[at].depth_change();
    if (depth <= 0) return at + 1;
  }
  return at;
}

// 0 unless the statement at `verb` defines a stored program.
size_t body_of(const Tokens& tokens, size_t verb) {
  if (!tokens[verb].is_any({"create", "alter"})) return 0;
  const size_t object = defined_object(tokens, verb);
  size_t at = tokens.size();
  if (tokens[object].is("event")) {
    at = find_word(tokens, object, {"do"}) + 1;
  } else if (tokens[verb].is("alter")) {
    return 0;
  } else if (tokens[object].is("trigger")) {
    at = find_word(tokens, object, {"each"}) + 2;
    if (tokens[at].is_any({"follows", "precedes"})) at += 2;
  } else if (tokens[object].is("function")) {
    at = find_word(tokens, past_parentheses(tokens, object), {"return", "begin", "if", "while", "loop", "repeat"});
  } else if (tokens[object].is("procedure")) {
    at = past_parentheses(tokens, object);
    while (tokens[at].kind == Token::Kind::string ||
           tokens[at].is_any({"comment", "language", "sql", "not", "deterministic", "contains", "no", "reads",
                              "modifies", "data", "security", "definer", "invoker"})) {
      ++at;
    }
  }
  return at < tokens.size() && !tokens[at - 1].is(";") && !tokens[at].is(";") ? at : 0;
}

// Past "DECLARE ... HANDLER FOR" and its conditions, where its statement starts.
size_t past_conditions(const Tokens& tokens, size_t at) {
  at += 3;
  do {
    ++at;
    if (tokens[at].is_any({"sqlstate", "not"})) at += tokens[at + 1].is("value") ? 2U : 1U;
    ++at;
  } while (tokens[at].is(","));
  return at;
}

// Past what only steers a stored program, or else `at` itself.
size_t past_control(const Tokens& tokens, size_t at, int& depth) {
  const Token& token = tokens[at];
  if (tokens[at + 1].is(":") && !tokens[at + 2].is("=")) return at + 2;  // a label
  if (token.is_any({"begin", "loop", "repeat", "if", "case", "while", "for"})) ++depth;
  if (token.is("begin") && tokens[at + 1].is("not")) return at + 3;
  if (token.is_any({"begin", "loop", "repeat", "else"})) return at + 1;
  if (token.is_any({"if", "elseif", "when", "case"})) return find_word(tokens, at + 1, {"then"}) + 1;
  if (token.is_any({"while", "for"})) return find_word(tokens, at + 1, {"do"}) + 1;
  if (token.is("until")) return find_word(tokens, at + 1, {"end"});
  if (token.is("declare") && tokens[at + 2].is("handler")) return past_conditions(tokens, at);
  return at;
}

}  // namespace

size_t defined_object(const Tokens& tokens, size_t verb) {
  size_t at = verb + 1;
  while (true) {
    if (tokens[at].is_any({"or", "replace", "temporary", "unique", "fulltext", "spatial", "online", "ignore"})) {
      ++at;
    } else if (tokens[at].is_any({"algorithm", "sql"})) {
      at += 3;
    } else if (tokens[at].is("definer")) {
      at += tokens[at + 3].is_any({"@", "("}) ? 5U : 3U;
    } else {
      return at;
    }
  }
}

Outline outline_of(const Tokens& tokens, size_t first) {
  Outline outline{.body = body_of(tokens, first)};
  outline.end = outline.body != 0 ? outline.body : find_word(tokens, first, {});
  outline.parts.push_back({first, outline.end});
  if (outline.body == 0) return outline;
  int depth = 0;
  for (size_t at = outline.body; at < tokens.size();) {
    if (const size_t next = past_control(tokens, at, depth); next != at) {
      at = next;
      continue;
    }
    outline.end = find_word(tokens, at, {});
    if (tokens[at].is("end")) {
      --depth;
    } else if (outline.end > at) {
      outline.parts.push_back({at, outline.end});
    }
    if (depth <= 0) return outline;
    at = outline.end + 1;
  }
  outline.end = tokens.size();
  outline.open = true;
  return outline;
}

}  // namespace locktest
