#include "scenario/calls.hpp"

#include "base/encoding.hpp"

namespace locktest {
namespace {

using Encoding = TextTemplate::Encoding;

class TemplateWriter {
 public:
  TemplateWriter(NameResolver& names, const Location& where) : names_(names) {
    text.where = where;
    text.pieces.emplace_back();
  }

  void literal(std::string_view piece) { text.pieces.back() += piece; }

  // `escape` makes the scenario's own text fit where it stands, as the encoding does for the values.
  void add(const std::string& source, const Location& where, Encoding encoding,
           std::string (*escape)(std::string_view) = nullptr) {
    const NameTemplate part = names_.name_template(source, where);
    for (size_t i = 0; i < part.pieces.size(); ++i) {
      literal(escape == nullptr ? part.pieces[i] : escape(part.pieces[i]));
      if (i == part.slots.size()) break;
      text.slots.push_back(part.slots[i]);
      text.encodings.push_back(encoding);
      text.pieces.emplace_back();
    }
  }

  void json(const Node& node) {
    if (node.kind == Node::Kind::null) return literal("null");
    if (node.is_scalar()) return json_scalar(node);
    literal(node.is_map() ? "{" : "[");
    std::string_view comma;
    for (const auto& entry : node.entries) {
      literal(fmt::format("{}\"{}\":", std::exchange(comma, ","), json_escaped(entry.key)));
      json(*entry.value);
    }
    for (const auto& item : node.items) {
      literal(std::exchange(comma, ","));
      json(*item);
    }
    literal(node.is_map() ? "}" : "]");
  }

  void form(const Node& node) {
    std::string_view ampersand;
    for (const auto& [key, where, value] : node.map("'form'")) {
      literal(fmt::format("{}{}=", std::exchange(ampersand, "&"), url_escaped(key)));
      add(value->kind == Node::Kind::null ? "" : value->text("a form's value"), where, Encoding::url, url_escaped);
    }
  }

  TextTemplate text;

 private:
  void json_scalar(const Node& node) {
    if (!node.scalar.empty() && placeholder_length(node.scalar) == node.scalar.size()) {
      return add(node.scalar, node.where, Encoding::json_value);
    }
    if (const Value value = Value::guess(node.scalar); !node.quoted && value.type != Value::Type::text) {
      return literal(value.data);
    }
    literal("\"");
    add(node.scalar, node.where, Encoding::json_text, json_escaped);
    literal("\"");
  }

  NameResolver& names_;
};

TextTemplate template_of(const std::string& source, const Location& where, NameResolver& names,
                         Encoding encoding = Encoding::plain) {
  TemplateWriter writer(names, where);
  writer.add(source, where, encoding);
  return writer.text;
}

Pattern pattern_of(const std::string& text, const Location& where) try {
  return Pattern(text);
} catch (const UsageError& error) {
  where.fail("{}", error.what());
}

void read_body(const Node& node, NameResolver& names, CallStep& step) {
  for (const auto& [key, where, value] : node.entries) {
    if (!is_one_of(key, {"json", "form", "body"})) continue;
    if (step.body) where.fail("a request has one of 'json', 'form' and 'body'");
    TemplateWriter writer(names, where);
    if (key == "json") writer.json(*value);
    if (key == "form") writer.form(*value);
    if (key == "body") writer.add(value->text("'body'"), where, Encoding::plain);
    step.body = writer.text;
    step.content_type = key == "json"   ? "application/json"
                        : key == "form" ? "application/x-www-form-urlencoded"
                                        : "text/plain";
  }
}

void read_http(const Node& node, NameResolver& names, CallStep& step) {
  node.allow_keys({"http", "json", "form", "body", "headers", "capture", "on-status", "on-body"});
  const Node& line = node.at("http");
  const auto [method, rest] = split_once(trim(line.text("'http'")), ' ');
  const std::string path(trim(rest.value_or("")));
  if (!is_name(method) || !path.starts_with('/') || path.find_first_of(" \n") != std::string::npos) {
    line.where.fail("write a method and a path with no spaces, such as 'POST /orders'; it goes to the application");
  }
  step.method = method;
  step.site = {.where = line.where, .text = method + " " + path};
  step.words.push_back(template_of(path, line.where, names, Encoding::url));
  read_body(node, names, step);
  const Node* headers = node.find("headers");
  if (headers == nullptr) return;
  for (const auto& [name, where, value] : headers->map("'headers'")) {
    if (lower(name) == "content-type") step.content_type.clear();
    step.headers.push_back(template_of(name + ": " + value->text("a header"), where, names));
  }
}

void read_command(const Node& node, NameResolver& names, CallStep& step) {
  node.allow_keys({"command", "capture", "on-exit"});
  const Node& words = node.at("command");
  if (words.items.empty()) words.where.fail("'command' is a list of a program and its arguments, run with no shell");
  Names shown;
  for (const auto& word : words.items) {
    step.words.push_back(template_of(shown.emplace_back(word->text("an argument")), word->where, names));
  }
  step.site = {.where = words.where, .text = join(shown, " ")};
}

void read_captures(const Node& node, NameResolver& names, CallStep& step) {
  for (const auto& [name, where, how] : node.map("'capture'")) {
    how->allow_keys({"regex", "json"});
    if (!is_name(name) || how->entries.size() != 1) {
      where.fail("write a capture as name: {{regex: ...}} or name: {{json: /pointer}}");
    }
    CallStep::Capture& capture = step.captures.emplace_back();
    const std::string& text = how->entries[0].value->text("a capture");
    if (how->find("regex") != nullptr) {
      capture.pattern = pattern_of(text, where);
    } else if (!text.starts_with('/')) {
      where.fail("a JSON pointer starts with '/', as in /order/id");
    }
    capture.pointer = text;
    step.site.columns.push_back(name);
  }
  names.add_columns(step.site);
}

}  // namespace

CallStep compile_call(const Node& node, NameResolver& names, const std::function<Steps(const Node&)>& reaction) {
  CallStep step;
  (node.find("http") != nullptr ? read_http : read_command)(node, names, step);
  if (const Node* captures = node.find("capture")) read_captures(*captures, names, step);
  if (const Node* codes = node.find(step.method.empty() ? "on-exit" : "on-status")) {
    for (const auto& [code, where, value] : codes->map("this")) {
      const auto number = parse_integer(code);
      if (!number || *number < 0 || *number > 999) where.fail("'{}' is no status or exit code", code);
      step.on_code.emplace_back(static_cast<unsigned>(*number), reaction(*value));
    }
  }
  if (const Node* bodies = node.find("on-body")) {
    for (const auto& [text, where, value] : bodies->map("'on-body'")) {
      step.on_body.emplace_back(pattern_of(text, where), reaction(*value));
    }
  }
  return step;
}

Application read_application(const Node& node, NameResolver& names) {
  node.allow_keys({"start", "url", "env", "database", "schema", "ready", "keep", "reset"});
  const auto text = [&](const Node& map, std::string_view key) {
    const Node* found = map.find(key);
    return found == nullptr ? "" : found->text(fmt::format("'{}'", key));
  };
  Application application{
      .where = node.where, .start = text(node, "start"), .url = text(node, "url"), .ready = text(node, "ready")};
  if (!application.start.empty() && !application.url.empty()) node.where.fail("give either 'start' or 'url'");
  if (!application.ready.empty() && !application.ready.starts_with('/')) {
    node.at("ready").where.fail("'ready' is a path, such as /health");
  }
  if (const Node* env = node.find("env")) {
    for (const auto& [name, where, value] : env->map("'env'")) {
      application.env.emplace_back(name, names.environment_template(value->text("a variable's value"), where));
    }
  }
  if (const Node* database = node.find("database")) {
    database->allow_keys({"name", "user", "password", "port"});
    application.database = text(*database, "name");
    application.user = text(*database, "user");
    if (database->find("password") != nullptr) application.password = text(*database, "password");
    if (const Node* port = database->find("port")) {
      application.database_port = static_cast<int>(names.integer_option(*port, "'port'", 1, UINT16_MAX));
    }
  }
  if (const Node* keep = node.find("keep")) {
    for (const auto& table : keep->list("'keep'")) application.keep.push_back(table->text("a table"));
  }
  return application;
}

}  // namespace locktest
