#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>
#include <map>
#include <set>
#include <sstream>

#include "scenario/document.hpp"
#include "sql/lexer.hpp"

namespace locktest {
namespace {

constexpr size_t depth_limit = 100;
constexpr size_t expanded_node_limit = 200'000;

// YAML escapes these, so they can differ between a value and its source.
std::string without_quoting(std::string_view text) {
  std::string plain(text);
  std::erase_if(plain, [](char letter) { return letter == '\'' || letter == '"' || letter == '\\'; });
  return plain;
}

// A line comment must stand within one line of the source, or folding has made it longer.
bool folds_a_comment(const std::string& value, std::string_view source) {
  SqlLexer lexer(value);
  size_t searched = 0;
  std::string plain_source;
  while (const auto token = lexer.next()) {
    if (token->kind != Token::Kind::line_comment) continue;
    constexpr size_t room_for_indentation = 100;
    if (plain_source.empty()) plain_source = without_quoting(source.substr(0, value.size() * room_for_indentation));
    searched = plain_source.find(without_quoting(trim(token->text)), searched);
    if (searched == std::string::npos) return true;
  }
  return false;
}

bool quote_is_closed(std::string_view source) {
  SqlLexer lexer(source, source[0] == '"');  // YAML escapes its two quotes as SQL does
  lexer.next();
  return !lexer.unclosed();
}

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view source, std::string file) : source_(source), file_(std::move(file)) {}

  [[nodiscard]] NodePtr root() const { return root_ ? root_ : std::make_shared<Node>(Node{.where = {file_, 1}}); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!open_.empty()) add({make(Node::Kind::null, mark, "?"), 1}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) locate(mark).fail("this alias stands inside the node that it names");
    add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const auto node = make(Node::Kind::scalar, mark, tag);
    const std::string_view source = written_at(mark);
    if ((source.starts_with('"') || source.starts_with('\'')) && !quote_is_closed(source)) {
      node->where.fail("this quote is never closed");
    }
    node->scalar = value;
    node->quoted = tag == "!";
    node->folds_a_comment = !source.starts_with('|') && folds_a_comment(value, source);
    if (source.starts_with('|')) ++node->where.line;
    add({node, 1}, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(make(Node::Kind::list, mark, tag), anchor);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(make(Node::Kind::map, mark, tag), anchor);
  }

 private:
  struct Subtree {
    std::shared_ptr<Node> node;
    size_t size = 0;  // with its aliases expanded
  };

  struct Collection {
    Subtree tree;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::set<std::string> keys;
    bool wants_value = false;
  };

  [[nodiscard]] Location locate(const YAML::Mark& mark) const { return {file_, mark.line + 1}; }

  // The source from the node on, past its anchor.
  [[nodiscard]] std::string_view written_at(const YAML::Mark& mark) const {
    std::string_view rest = source_.substr(std::min(static_cast<size_t>(mark.pos), source_.size()));
    if (rest.starts_with('&')) rest = trim(rest.substr(std::min(rest.find_first_of(" \t\n"), rest.size())));
    return rest;
  }

  std::shared_ptr<Node> make(Node::Kind kind, const YAML::Mark& mark, const std::string& tag) {
    if (root_) locate(mark).fail("a second YAML document starts here; a scenario is one document");
    if (tag.size() > 1 || (kind != Node::Kind::null && written_at(mark).starts_with('!'))) {
      locate(mark).fail("YAML reads a leading '!' as a tag and drops it; write NOT, or put the text in quotes");
    }
    return std::make_shared<Node>(Node{.kind = kind, .where = locate(mark)});
  }

  void open(const std::shared_ptr<Node>& node, YAML::anchor_t anchor) {
    if (open_.size() == depth_limit) node->where.fail("nested deeper than the limit of {} levels", depth_limit);
    open_.push_back({.tree = {node, 1}, .anchor = anchor});
  }

  void close() {
    const Collection closed = std::move(open_.back());
    open_.pop_back();
    add(closed.tree, closed.anchor);
  }

  void add(const Subtree& child, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = child;
    if (open_.empty()) {
      root_ = child.node;
      return;
    }
    Collection& parent = open_.back();
    Node& node = *parent.tree.node;
    parent.tree.size += child.size;
    if (parent.tree.size > expanded_node_limit) {
      node.where.fail("with its aliases expanded this passes the limit of {} YAML nodes", expanded_node_limit);
    }
    if (node.is_list()) {
      node.items.push_back(child.node);
    } else if (std::exchange(parent.wants_value, !parent.wants_value)) {
      // An absent value is marked where the next node starts, which may be lines further on.
      if (child.node->kind == Node::Kind::null) child.node->where = node.entries.back().where;
      node.entries.back().value = child.node;
    } else {
      const std::string& key = child.node->text("a key");
      if (!parent.keys.insert(key).second) child.node->where.fail("the key '{}' is repeated", key);
      node.entries.push_back({key, child.node->where, nullptr});
    }
  }

  std::string_view source_;
  std::string file_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Subtree> anchors_;
  NodePtr root_;
};

void check_encoding(const std::string& text, const std::string& file) {
  namespace utf = boost::locale::utf;
  Location where{file, 1};
  for (auto at = text.begin(); at != text.end();) {
    const utf::code_point letter = utf::utf_traits<char>::decode(at, text.end());
    if (letter == utf::illegal || letter == utf::incomplete || letter == 0) {
      where.fail("this is not UTF-8 text; save the file as UTF-8, or as UTF-16 with a byte-order mark");
    }
    if (letter == '\n') ++where.line;
  }
}

NodePtr build_tree(const std::string& text, const std::string& file) {
  std::istringstream stream(text);
  TreeBuilder builder(text, file);
  YAML::Parser parser(stream);
  // yaml-cpp can report empty documents without end on a stray comma.
  for (size_t documents = 0; parser.HandleNextDocument(builder); ++documents) {
    if (documents == depth_limit) Location{file, 1}.fail("this is not valid YAML");
  }
  return builder.root();
}

// Text copied from a web page has these, and nothing shows them. One is to blame if a space in its place mends the
// error.
void blame_no_break_space(const std::string& text, const std::string& file, int error_line) {
  constexpr int most_tries = 50;
  Names lines = split(text, '\n');
  for (int line = 0, tries = 0; line <= error_line && line < std::ssize(lines) && tries < most_tries; ++line) {
    std::string& each = lines[static_cast<size_t>(line)];
    if (each.find("\u00A0") == std::string::npos) continue;
    ++tries;
    boost::algorithm::replace_all(each, "\u00A0", " ");
    try {
      build_tree(join(lines, "\n"), file);
    } catch (const YAML::Exception& error) {
      if (error.mark.line <= error_line) continue;
    }
    Location{file, line + 1}.fail("this is not valid YAML: replace the no-break space on this line");
  }
}

}  // namespace

NodePtr parse_document(std::string text, const std::string& file) {
  boost::algorithm::replace_all(text, "\r\n", "\n");
  std::replace(text.begin(), text.end(), '\r', '\n');
  check_encoding(text, file);
  try {
    return build_tree(text, file);
  } catch (const YAML::Exception& error) {
    blame_no_break_space(text, file, error.mark.line);
    Location{file, error.mark.line + 1}.fail(
        "this is not valid YAML: {} (indent with spaces; SQL is safe in a '|' block)", error.msg);
  }
}

}  // namespace locktest
