#include "application/installation.hpp"

#include <fstream>

#include "base/encoding.hpp"
#include "base/files.hpp"
#include "database/schema_reader.hpp"

namespace locktest::application {
namespace {

using namespace std::chrono_literals;

constexpr auto background_watch = 250ms;

// All that the running application depends on.
std::string key_of(const Program& program, int instances) {
  const Application& application = *program.application;
  std::set<Slot> slots;
  for (const auto& [name, value] : application.env) slots.insert(value.slots.begin(), value.slots.end());
  for (const auto& [statement, condition] : *application.schema) {
    for (const auto& placeholder : statement.placeholders) slots.insert(program.slots.at(placeholder.name));
    if (!condition) continue;
    for (const auto& placeholder : condition->placeholders) slots.insert(program.slots.at(placeholder.name));
  }
  Fields used = program.parameters;
  std::erase_if(used, [&](const auto& field) { return !slots.contains(program.slots.at(field.first)); });
  return fmt::format("{} {} {}", application.where.text(), instances, show_fields(used));
}

// Also under the names that frameworks read by themselves.
Names environment_of(const Program& program, int port, int database_port, const std::string& database,
                     const mysql::Endpoint& account) {
  const Names values{std::to_string(port), "127.0.0.1",     std::to_string(database_port), database,
                     account.user,         account.password};
  const std::string place = fmt::format("127.0.0.1:{}/{}", database_port, database);
  Names variables{
      "PORT=" + values[0],
      "SERVER_PORT=" + values[0],
      "DB_HOST=" + values[1],
      "DB_PORT=" + values[2],
      "DB_NAME=" + database,
      "DB_DATABASE=" + database,
      "DB_USER=" + account.user,
      "DB_USERNAME=" + account.user,
      "DB_PASSWORD=" + account.password,
      "SPRING_DATASOURCE_URL=jdbc:mysql://" + place,
      "SPRING_DATASOURCE_USERNAME=" + account.user,
      "SPRING_DATASOURCE_PASSWORD=" + account.password,
      fmt::format("DATABASE_URL=mysql://{}:{}@{}", url_escaped(account.user), url_escaped(account.password), place)};
  Bindings names(program, 0);
  for (size_t i = 0; i < values.size(); ++i) {
    if (find_field(program.parameters, environment_names[i]) == nullptr) {
      names.give(environment_names[i], Value::of_text(values[i]));
    }
  }
  for (const auto& [name, value] : program.application->env) variables.push_back(name + "=" + names.render(value));
  return variables;
}

int port_of(const Application& application) {
  const auto port = Pattern(R"(^http://(?:localhost|127\.0\.0\.1):(\d{1,5})/?$)").find(application.url);
  if (!port) {
    application.where.fail("'url' is where the application listens on this machine, such as http://127.0.0.1:8080");
  }
  return static_cast<int>(parse_integer(*port).value_or(0));
}

}  // namespace

Installation::Installation(Database& database, const Program& program, int instances, const Say& say)
    : wire(database.server.endpoint().socket, parse_isolation(database.server.facts().isolation),
           !database.server.facts().is_mariadb),
      database_(database),
      description_(*program.application),
      key_(key_of(program, instances)) {
  database.scratch.clear();
  // This login also warms the password's cache, without which drivers refuse a link that has no TLS.
  database.load({description_.schema}, program, 0);
  for (int number = 0; number < instances; ++number) {
    Instance& instance = instances_.emplace_back(
        Instance{.port = description_.url.empty() ? proxy::free_port() : port_of(description_)});
    const int fixed = description_.database_port;
    const int database_port = fixed != 0 && number > 0 ? fixed : wire.listen(fixed, fixed != 0 ? Line::nobody : number);
    instance.origin = description_.url.empty() ? fmt::format("http://127.0.0.1:{}", instance.port)
                                               : description_.url.substr(0, description_.url.find_last_not_of('/') + 1);
    instance.environment =
        environment_of(program, instance.port, database_port, database.scratch.name(), database.server.endpoint());
    start(instance, say);  // one after another, since each may migrate the schema
  }
  if (!description_.start.empty() || !description_.url.empty()) {
    await_quiet(10ms);
    wire.learn_background(true);
    std::this_thread::sleep_for(background_watch);
    wire.learn_background(false);
  }
  wire.clean_lines();
  schema_ = read_schema(database.scratch);
  TableSet tracked;
  for (size_t i = 0; i < schema_.tables.size(); ++i) tracked.insert(i);
  for (const auto& name : description_.keep) {
    if (schema_.find(name) == nullptr) description_.where.fail("'keep' names '{}', which is no table", name);
  }
  for (const auto& name : kept_tables()) {
    if (const Schema::Table* table = schema_.find(name)) {
      tracked.erase(static_cast<size_t>(table - schema_.tables.data()));
    }
  }
  when_ready_ = copies_.emplace(database.server, schema_, tracked).take();
  wire.take_stray_writes();
}

void Installation::start(Instance& instance, const Say& say) {
  const auto is_ready = [&] {
    if (description_.ready.empty()) return proxy::accepts_connections(instance.port);
    return HttpClient(aborted_)
                   .send(instance.origin, {.method = "GET", .words = {description_.ready}})
                   .code.value_or(0) /
               100 ==
           2;
  };
  if (!description_.start.empty()) {
    const std::string log = fmt::format("log-{}", instances_.size());
    instance.process = std::make_unique<sandbox::Process>(
        descendants_.marked({"sh", "-c", description_.start}), home_,
        sandbox::Process::Guest{"the application", description_.folder, instance.environment, log, log});
    processes.add(instance.process->id());
    instance.process->wait_until(is_ready, database_.stop);
  } else if (!description_.url.empty()) {
    say(fmt::format("waiting for {}; start the application with:\n  {}", description_.url,
                    join(instance.environment, "\n  ")));
    for (const auto deadline = RealClock::now() + 10min; !is_ready(); std::this_thread::sleep_for(50ms)) {
      database_.check();
      if (RealClock::now() > deadline) throw EnvironmentError("the application was not ready after 10m");
    }
  }
}

bool Installation::suits(const Program& program, int instances) const {
  return program.application && key_of(program, instances) == key_ && !aborted_ && !copies_->lost();
}

void Installation::restore() {
  wire.clean_lines();
  if (std::exchange(untouched_, false)) return;
  copies_->forget();
  copies_->restore(when_ready_);
}

HttpClient& Installation::client(int worker) {
  {
    const std::shared_lock guard(mutex_);
    if (const auto known = clients_.find(worker); known != clients_.end()) return known->second;
  }
  const std::lock_guard guard(mutex_);
  return clients_.try_emplace(worker, aborted_).first->second;
}

void Installation::keep_cookies(int64_t user) { cookies_[user] = client(0).cookies(); }
void Installation::forget_cookies() { cookies_.clear(); }

Names Installation::cookie_values(const Call& call) {
  Names values = !call.opens_request            ? client(call.worker).cookies()
                 : cookies_.contains(call.user) ? cookies_.at(call.user)
                                                : Names();
  for (auto& value : values) value.erase(0, value.rfind('\t') + 1);
  return values;
}

Response Installation::run_command(const Call& call) {
  const std::string output = fmt::format("output-{}", call.worker);
  const std::string log = fmt::format("errors-{}", call.worker);
  for (const auto& name : {output, log}) std::ofstream(home_.path() / name).flush();
  sandbox::Process process(
      call.words, home_,
      sandbox::Process::Guest{call.words[0], description_.folder,
                              instances_[static_cast<size_t>(call.instance)].environment, log, output});
  processes.add(process.id());
  const auto deadline = RealClock::now() + answer_patience;
  while (!process.has_exited() && !aborted_ && RealClock::now() < deadline) std::this_thread::sleep_for(500us);
  processes.remove(process.id());
  if (aborted_) throw Interrupted();
  if (!process.has_exited()) process.fail("has not ended after " + format_duration(answer_patience));
  if (process.exit_code() >= 126U && process.exit_code() <= 127U) process.fail("could not be run");
  return {process.exit_code(), read_text(home_.path() / output, answer_limit_mb)};
}

Response Installation::call(const Call& call) {
  if (call.method.empty()) return run_command(call);
  Instance& instance = instances_[static_cast<size_t>(call.instance)];
  HttpClient& http = client(call.worker);
  if (call.opens_request) http.set_cookies(cookies_.contains(call.user) ? cookies_.at(call.user) : Names());
  Response response = http.send(instance.origin, call);
  if (aborted_) throw Interrupted();
  if (response.code.value_or(500) >= 500) wire.check();
  if (response.code) return response;
  // A process that dies closes its sockets a moment before it can be waited for.
  std::this_thread::sleep_for(20ms);
  const std::lock_guard guard(mutex_);
  const std::string trouble =
      http.timed_out() ? "has not answered for " + format_duration(answer_patience)
      : (instance.process && instance.process->has_exited()) || !proxy::accepts_connections(instance.port) ? "stopped"
                                                                                                           : "";
  if (trouble.empty()) return response;
  if (instance.process) instance.process->fail(trouble);
  throw EnvironmentError("the application {}", trouble);
}

void Installation::check_connected() const {
  if (wire.was_connected_to()) return;
  throw EnvironmentError(
      "the first user is done, and the application has not connected to locktest's database, so it may be using its "
      "own; have it read DB_HOST, DB_PORT, DB_NAME, DB_USER and DB_PASSWORD, or pass them under other names in 'env'");
}

void Installation::await_quiet(Duration length) {
  const auto start = RealClock::now();
  int idle_looks = 0;
  while (idle_looks < 2 && !aborted_ && RealClock::now() < start + length + 2s) {
    const bool silent = RealClock::now() - std::max(start, wire.quiet_since()) >= length;
    idle_looks = silent && !processes.any_runnable() ? idle_looks + 1 : 0;
    std::this_thread::sleep_for(100us);
  }
}

}  // namespace locktest::application
