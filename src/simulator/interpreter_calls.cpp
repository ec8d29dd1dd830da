#include "base/encoding.hpp"
#include "simulator/interpreter.hpp"

// The part of the interpreter that sends HTTP requests and runs commands.
namespace locktest {
namespace {

std::string render(const TextTemplate& text, const Bindings& values) {
  using Encoding = TextTemplate::Encoding;
  std::string rendered = text.pieces[0];
  for (size_t i = 0; i < text.slots.size(); ++i) {
    const Value& value = values.get(text.slots[i], text.where);
    const Encoding encoding = text.encodings[i];
    rendered += encoding == Encoding::json_value  ? to_json_text(value)
                : encoding == Encoding::json_text ? json_escaped(value.shown())
                : encoding == Encoding::url       ? url_escaped(value.shown())
                                                  : value.shown();
    rendered += text.pieces[i + 1];
  }
  return rendered;
}

void fill_in(Call& call, const CallStep& step, const Bindings& values) {
  for (const auto& word : step.words) call.words.push_back(render(word, values));
  for (const auto& header : step.headers) {
    if (call.headers.emplace_back(render(header, values)).find_first_of("\r\n") != std::string::npos) {
      header.where.fail("this header's value has a line break");
    }
  }
  if (!step.content_type.empty()) call.headers.push_back("Content-Type: " + step.content_type);
  if (step.body) call.body = render(*step.body, values);
}

std::vector<Value> capture(const CallStep& step, const Response& response, bool must) {
  std::vector<Value> values;
  for (size_t i = 0; i < step.captures.size(); ++i) {
    const auto& [pattern, pointer] = step.captures[i];
    std::optional<Value> value;
    if (!pattern) {
      value = json_at(response.body, pointer);
    } else if (const auto text = pattern->find(response.body)) {
      value = parse_integer(*text) ? Value::guess(*text) : Value::of_text(std::string(*text));
    }
    if (!value && must) step.site.where.fail("the answer has nothing to capture as '{}'", step.site.columns[i]);
    values.push_back(value.value_or(Value{}));
  }
  return values;
}

const Steps* reaction_to(const CallStep& step, const Response& response) {
  for (const auto& [code, steps] : step.on_code) {
    if (code == response.code) return &steps;
  }
  for (const auto& [pattern, steps] : step.on_body) {
    if (pattern.find(response.body)) return &steps;
  }
  return nullptr;
}

}  // namespace

Flow Interpreter::run(const CallStep& step) {
  const Simulator& simulator = request_.simulator;
  Call call{request_.worker, simulator.instance_of(request_.worker), request_.user->number,
            !std::exchange(has_called_, true), step.method};
  fill_in(call, step, request_.values);
  Operation& operation = request_.prepare(Operation::Kind::call, &step.site);
  if (request_.describes()) operation.text = trim(step.method + " " + join(call.words, " "));
  operation.resource = "application";
  request_.send();
  const Response response = simulator.surroundings.caller->call(call);
  if (request_.describes()) request_.answer().text = response.code ? std::to_string(*response.code) : "no answer";
  const bool is_command = step.method.empty();
  const bool fine = response.code && (is_command ? response.code == 0 : response.code < 400);
  request_.answer().count = fine ? 1 : 0;
  request_.answered();
  if (!response.code) return Outcome::unknown;

  const Steps* reaction = reaction_to(step, response);
  request_.values.take(step.site, step.site.columns, capture(step, response, fine && reaction == nullptr));
  if (reaction != nullptr) return run(*reaction);
  if (fine) return std::nullopt;
  if (is_command) return Outcome::command_error;
  return simulator.program.find_outcome(fmt::format("http_{}", *response.code)).value_or(Outcome::http_error);
}

}  // namespace locktest
