#include "scenario/steps.hpp"

#include "scenario/calls.hpp"
#include "sql/guard.hpp"

namespace locktest {
namespace {

constexpr size_t step_limit = 10'000;
constexpr size_t nesting_limit = 64;

Names step_keys() {
  return {
      "sql",        "run",        "sleep", "end",   "one-of", "grant", "connection", "transaction", "new-transaction",
      "named-lock", "redis-lock", "mutex", "retry", "batch",  "if",    "let",        "http",        "command"};
}

Names lock_keys(LockKind kind) {
  Names keys{"name", "timeout", "on-timeout", "release"};
  if (kind == LockKind::redis) keys.insert(keys.end(), {"lease", "renew", "poll"});
  return keys;
}

// What the scopes around a step have set up.
struct Context {
  std::array<int, 2> held{};
  bool has_connection = false;
  bool in_batch = false;
  size_t depth = 0;
};

class StepCompiler {
 public:
  // With `bodies`, it only notes there which ones are run.
  StepCompiler(const Scenario& scenario, NameResolver& names, Program& program, Names* bodies = nullptr)
      : scenario_(scenario), names_(names), program_(program), bodies_(bodies) {}

  Steps list(const Node& node, Context context) {
    if (++context.depth > nesting_limit) node.where.fail("steps are nested deeper than the limit of {}", nesting_limit);
    if (node.list("steps").empty()) node.where.fail("there are no steps here; are they indented far enough?");
    Steps steps;
    for (const auto& item : node.items) {
      if (++step_count_ > step_limit) {
        item->where.fail("with its bodies inlined the strategy passes the limit of {} steps", step_limit);
      }
      add(*item, context, steps);
    }
    return steps;
  }

 private:
  void add(const Node& node, const Context& context, Steps& steps) {
    if (!node.is_map() || node.find("sql") != nullptr) return steps.push_back({sql(node, context)});
    if (node.find("if") != nullptr) return steps.push_back({condition(node, context)});
    if (node.find("http") != nullptr || node.find("command") != nullptr) return steps.push_back({call(node, context)});
    if (node.entries.size() > 1) {
      node.entries[1].where.fail(
          "'{}' cannot stand beside '{}': a step has one key, and a scope's options go under it, beside 'steps'",
          node.entries[1].key, node.entries[0].key);
    }
    if (node.entries.empty()) node.where.fail("this step is empty");
    node.allow_keys(step_keys());
    const std::string& key = node.entries[0].key;
    const Node& value = *node.entries[0].value;
    if (key == "run") {
      for (auto& step : body(value, context)) steps.push_back(std::move(step));
    } else if (key == "sleep") {
      const Duration length = names_.option(value, "'sleep'", parse_duration, false);
      if (length > Duration::zero()) steps.push_back({SleepStep{length}});
    } else {
      steps.push_back(keyed_step(key, value, context));
    }
  }

  Step keyed_step(const std::string& key, const Node& value, const Context& context) {
    if (key == "end") return {EndStep{outcome(value)}};
    if (key == "let") return {let(value)};
    if (key == "one-of") return {one_of(value, context)};
    if (key == "grant") return {grant(value, context)};
    if (key == "connection") return {connection(value, context)};
    if (key == "transaction" || key == "new-transaction") return {transaction(value, key != "transaction", context)};
    if (key == "retry") return {retry(value, context)};
    if (key == "batch") return {batch(value, context)};
    if (key == "named-lock") return {lock(value, LockKind::named, context)};
    return {lock(value, key == "mutex" ? LockKind::mutex : LockKind::redis, context)};
  }

  Outcome outcome(const Node& node) { return names_.outcome(node.text("an outcome"), node.where); }

  Steps reaction(const Node* node, const Context& context) {
    if (node == nullptr || (node->is_list() && node->items.empty())) return {};
    if (node->is_scalar()) return {Step{EndStep{outcome(*node)}}};
    return list(*node, context);
  }

  void borrow(Context& context, PoolKind pool) {
    int& most = program_.traits.connections[index_of(pool)];
    most = std::max(most, ++context.held[index_of(pool)]);
    context.has_connection = true;
  }

  void borrow_if_needed(Context context) {
    if (!context.has_connection) borrow(context, PoolKind::main);
  }

  void read_names(const Statement& statement) {
    for (const auto& placeholder : statement.placeholders) names_.resolve(placeholder.name, statement.where);
    names_.look_into_quotes(statement);
    names_.add_columns(statement);
  }

  DecisionStep decision(Statement query, const Names& names) {
    if (query.reads_table() || query.uses_session) {
      query.where.fail("'if' and 'let' work on values that were read before; read the database in a step of its own");
    }
    query.columns = names;
    query.has_more_columns = false;
    read_names(query);
    program_.step_statements.push_back(query);
    program_.traits.decides = true;
    return {std::move(query)};
  }

  DecisionStep condition(const Node& node, const Context& context) {
    node.allow_keys({"if", "then", "else"});
    DecisionStep step = decision(read_condition(node.at("if")), {});
    step.then = reaction(&node.at("then"), context);
    step.otherwise = reaction(node.find("else"), context);
    return step;
  }

  DecisionStep let(const Node& node) {
    Names parts;
    Names names;
    for (const auto& [name, where, value] : node.map("'let'")) {
      if (!is_name(name)) where.fail("':{}' could not stand in SQL; a name has letters, digits and '_'", name);
      parts.push_back(fmt::format("({}\n) AS `{}`", value->sql(), names.emplace_back(name)));
    }
    if (names.empty()) node.where.fail("'let' takes names and their values, as in {{left: ':stock - 1'}}");
    return decision(parse_statement("SELECT " + join(parts), node.where, SqlRole::check), names);
  }

  CallStep call(const Node& node, const Context& context) {
    const Node* application = scenario_.document->find("application");
    if (application == nullptr) node.where.fail("this step needs the scenario's 'application' key");
    if (node.find("http") != nullptr && application->find("start") == nullptr && application->find("url") == nullptr) {
      node.where.fail("an 'http' step needs 'start' or 'url' under 'application'");
    }
    return compile_call(node, names_, [&](const Node& steps) { return reaction(&steps, context); });
  }

  SqlStep sql(const Node& node, const Context& context) {
    node.allow_keys({"sql", "if-none", "if-any", "on-error"});
    const Node& text = node.is_map() ? node.at("sql") : node;
    SqlStep step{.statement = parse_statement(text.sql(), text.where, SqlRole::step)};
    const Statement& statement = step.statement;
    read_names(statement);
    program_.step_statements.push_back(statement);
    Traits& traits = program_.traits;
    traits.keeps_session_state |= statement.uses_session;
    traits.locks_metadata |= statement.effect >= Statement::Effect::barrier && !statement.words.contains("rollback");
    traits.may_commit |= statement.words.contains("call") || traits.locks_metadata;
    borrow_if_needed(context);

    step.if_none = reaction(node.find("if-none"), context);
    step.if_any = reaction(node.find("if-any"), context);
    if (const Node* on_error = node.find("on-error")) {
      for (const auto& [code, where, value] : on_error->map("'on-error'")) {
        const auto number = parse_integer(code);
        if (!number || *number < 1 || *number > UINT16_MAX) {
          where.fail("'{}' is not a MySQL error number, such as 1062", code);
        }
        step.on_error.emplace_back(static_cast<unsigned>(*number), reaction(value.get(), context));
      }
    }
    return step;
  }

  Steps body(const Node& node, const Context& context) {
    const std::string name = names_.option_text(node, "'run'");
    if (bodies_ != nullptr) {
      bodies_->push_back(name);
      return {};
    }
    const auto found = scenario_.bodies.find(name);
    if (found == scenario_.bodies.end()) {
      node.where.fail("there is no body '{}'{}", name, suggestion(name, keys_of(scenario_.bodies)));
    }
    if (contains(running_, name)) {
      node.where.fail("the body '{}' runs itself: {} > {}", name, join(running_, " > "), name);
    }
    const Body& body = found->second;
    if (body.setup && !contains(program_.setup, body.setup)) program_.setup.push_back(body.setup);
    if (body.observe) {
      if (observing_ != nullptr && observing_ != &body) {
        node.where.fail("two bodies of this strategy each have an 'observe'");
      }
      observing_ = &body;
      program_.observe = body.observe;
    }
    running_.push_back(name);
    Steps steps = list(*body.steps, context);
    running_.pop_back();
    return steps;
  }

  OneOfStep one_of(const Node& node, const Context& context) {
    OneOfStep step{.choice = program_.choices.size()};
    program_.choices.emplace_back();
    double total = 0;
    for (const auto& branch : node.list("'one-of'")) {
      if (!branch->is_map()) branch->where.fail("each entry of 'one-of' is a map of 'weight' and 'steps'");
      const Node& steps = scope_steps(*branch, {"weight", "name"});
      step.endpoints.push_back(endpoint(branch->find("name")));
      const Node* given = branch->find("weight");
      const auto weight = given == nullptr ? 1.0 : parse_number(names_.option_text(*given, "'weight'"));
      if (!weight || *weight < 0) branch->where.fail("'weight' must be a number from 0 up");
      total += *weight;
      program_.choices[step.choice].push_back(*weight);
      step.branches.push_back(list(steps, context));
    }
    if (total <= 0) node.where.fail("'one-of' needs an entry with a weight above 0");
    return step;
  }

  int endpoint(const Node* node) {
    if (node == nullptr) return -1;
    const std::string& name = node->text("'name'");
    if (name.find_first_of(".:<>=! ") != std::string::npos) {
      node->where.fail("a branch's name is one word, such as checkout");
    }
    Names& endpoints = program_.endpoints;
    if (!contains(endpoints, name)) endpoints.push_back(name);
    return static_cast<int>(std::find(endpoints.begin(), endpoints.end(), name) - endpoints.begin());
  }

  GrantStep grant(const Node& node, const Context& context) {
    if (!context.in_batch && bodies_ == nullptr) node.where.fail("'grant' may stand only inside a 'batch'");
    node.allow_keys({"first", "rest"});
    const std::string& first = node.at("first").text("'first'");
    if (first.empty() || placeholder_length(first) != first.size()) {
      node.where.fail("'first' takes a name, such as :granted");
    }
    const Outcome rest = outcome(node.at("rest"));
    if (program_.is_success(rest)) node.where.fail("'rest' takes a refusal, such as sold_out");
    return {names_.name_template(first, node.where).slots[0], rest, node.where};
  }

  // A scope is its steps, or a map of its options and its steps.
  static const Node& scope_steps(const Node& node, Names options) {
    if (!node.is_map()) return node;
    options.emplace_back("steps");
    node.allow_keys(options);
    return node.at("steps");
  }

  // Whether the option is the second of its two words; the first is the default.
  bool is_second(const Node* node, std::string_view what, const Names& words) {
    if (node == nullptr) return false;
    const std::string word = names_.option_text(*node, what);
    if (!contains(words, word)) node->where.fail("{} cannot be '{}'{}", what, word, suggestion(word, words));
    return word == words[1];
  }

  ConnectionScope connection(const Node& node, Context context) {
    const Node& steps = scope_steps(node, {"pool"});
    const PoolKind pool = is_second(node.find("pool"), "'pool'", {"main", "lock"}) ? PoolKind::lock : PoolKind::main;
    borrow(context, pool);
    return {pool, list(steps, context)};
  }

  TransactionScope transaction(const Node& node, bool always_new, Context context) {
    const Node& steps = scope_steps(node, {"isolation"});
    TransactionScope scope{.always_new = always_new};
    if (const Node* isolation = node.find("isolation")) {
      scope.isolation = names_.option(*isolation, "'isolation'", parse_isolation);
    }
    if (always_new || !context.has_connection) borrow(context, PoolKind::main);
    scope.steps = list(steps, context);
    return scope;
  }

  // The scope's own option, else the scenario's.
  [[nodiscard]] const Node* lock_option(const Node& scope, std::string_view key) const {
    if (const Node* own = scope.find(key)) return own;
    return key == "name" && scenario_.lock->is_scalar() ? scenario_.lock : scenario_.lock->find(key);
  }

  NameTemplate lock_name(const Node* name, const Node& scope) {
    if (name == nullptr) return names_.name_template("lock", scope.where);
    return names_.name_template(name->text("a lock name"), name->where);
  }

  std::optional<Duration> lock_duration(const Node& scope, std::string_view key, Duration least) {
    const Node* node = lock_option(scope, key);
    if (node == nullptr) return std::nullopt;
    const Duration duration = names_.option(*node, fmt::format("'{}'", key), parse_duration);
    if (duration < least) node->where.fail("'{}' must be at least {}", key, format_duration(least));
    return duration;
  }

  LockScope lock(const Node& node, LockKind kind, const Context& context) {
    const Node& steps = scope_steps(node, lock_keys(kind));
    scenario_.lock->allow_keys(lock_keys(LockKind::redis));
    LockScope scope{.kind = kind, .name = lock_name(lock_option(node, "name"), node)};
    scope.timeout = lock_duration(node, "timeout", {});
    program_.traits.uses_default_lock_timeout |= !scope.timeout;
    constexpr std::array<std::string_view, 3> verbs{"named-lock", "redis-lock", "mutex"};
    const Node* name = lock_option(node, "name");
    scope.site = {.where = node.where,
                  .text = fmt::format("{} {}", verbs[index_of(kind)], name == nullptr ? "lock" : name->scalar)};
    const Node* on_timeout = lock_option(node, "on-timeout");
    scope.on_timeout = on_timeout == nullptr ? Steps{{EndStep{Outcome::lock_timeout}}} : reaction(on_timeout, context);
    scope.works_without = on_timeout != nullptr && !on_timeout->is_scalar();
    scope.release_always = !is_second(lock_option(node, "release"), "'release'", {"always", "on-success"});
    if (kind == LockKind::named) {
      program_.traits.leaves_locks_in_pool |= !context.has_connection || !scope.release_always;
      borrow_if_needed(context);
    } else if (kind == LockKind::redis) {
      program_.traits.uses_redis = true;
      scope.lease = lock_duration(node, "lease", std::chrono::milliseconds(1));
      scope.poll = lock_duration(node, "poll", std::chrono::microseconds(100));
      // As with Redisson, naming a lease turns renewal off.
      const Node* renew = lock_option(node, "renew");
      scope.renew = renew == nullptr ? !scope.lease : is_second(renew, "'renew'", {"false", "true"});
      names_.define("fence", node.where);
    }
    scope.steps = list(steps, context);
    return scope;
  }

  RetryScope retry(const Node& node, const Context& context) {
    const Node& steps = scope_steps(node, {"when", "attempts", "backoff"});
    RetryScope scope;
    if (const Node* attempts = node.find("attempts")) {
      scope.attempts = names_.integer_option(*attempts, "'attempts'", 1, 1'000'000);
    }
    if (const Node* backoff = node.find("backoff")) {
      scope.backoff = names_.option(*backoff, "'backoff'", parse_duration, false);
    }
    scope.steps = list(steps, context);
    if (const Node* when = bodies_ == nullptr ? node.find("when") : nullptr) {
      scope.when.clear();
      if (!when->is_list()) scope.when.push_back(failure(*when));
      for (const auto& item : when->items) scope.when.push_back(failure(*item));
    }
    return scope;
  }

  Outcome failure(const Node& node) {
    Names failures;
    for (const auto& type : program_.outcomes) {
      if (type.kind != OutcomeKind::success) failures.push_back(type.name);
    }
    const std::string& name = node.text("an outcome");
    if (!contains(failures, name)) node.where.fail("no request fails with '{}'{}", name, suggestion(name, failures));
    return outcome(node);
  }

  BatchScope batch(const Node& node, Context context) {
    if (context.has_connection || context.in_batch) {
      node.where.fail("a 'batch' must stand outside every connection, transaction and other batch");
    }
    const Node& steps = scope_steps(node, {"key", "size"});
    const Node* key = node.find("key");
    BatchScope scope{.number = step_count_, .key = lock_name(key != nullptr ? key : lock_option(node, "name"), node)};
    if (const Node* size = node.find("size")) {
      scope.size = static_cast<size_t>(names_.integer_option(*size, "'size'", 1, 1000));
    }
    context.in_batch = true;
    names_.enter_batch(scope.key);
    scope.steps = list(steps, context);
    names_.leave_batch();
    return scope;
  }

  const Scenario& scenario_;
  NameResolver& names_;
  Program& program_;
  Names* bodies_;
  Names running_;
  const Body* observing_ = nullptr;
  size_t step_count_ = 0;
};

// The checks can count every outcome that the scenario writes, also in bodies that this strategy does not run.
void declare_outcomes(const Scenario& scenario, NameResolver& names, Program& program) {
  for (const auto& name : scenario.successes) {
    const Location& where = scenario.document->at("successes").where;
    if (name != "success" && contains(standard_outcomes, name)) where.fail("'{}' is a technical failure", name);
    names.outcome(name, where, OutcomeKind::success);
  }
  if (const Node* busy = scenario.lock->find("on-timeout"); busy != nullptr && busy->is_scalar()) {
    names.outcome(busy->scalar, busy->where);
  }
  const auto declare = [&](const Node& steps) {
    for (const auto& outcome : survey(scenario, steps, program.parameters).outcomes) {
      names.outcome(outcome.name, steps.where);
    }
  };
  for (const auto& [name, body] : scenario.bodies) declare(*body.steps);
  for (const auto& strategy : scenario.strategies) declare(*strategy.steps);
  for (int status = 400; program.application && status < 500; ++status) {
    const std::string name = fmt::format("http_{}", status);
    if (!program.find_outcome(name)) program.outcomes.push_back({name, OutcomeKind::refusal, false});
  }
}

}  // namespace

void compile_steps(const Scenario& scenario, const Node& steps, NameResolver& names, Program& program) {
  declare_outcomes(scenario, names, program);
  StepCompiler compiler(scenario, names, program);
  if (const Node* reset = program.application ? scenario.document->at("application").find("reset") : nullptr) {
    program.application->reset = compiler.list(*reset, {});
  }
  if (const Node* before = scenario.document->find("before")) program.before = compiler.list(*before, {});
  program.steps = compiler.list(steps, {});
}

Survey survey(const Scenario& scenario, const Node& steps, const Fields& parameters) {
  Program program{.parameters = parameters};
  NameResolver names(program);
  names.accept_any();
  Names bodies;
  try {
    StepCompiler(scenario, names, program, &bodies).list(steps, {});
  } catch (const UsageError&) {
    // It is reported if a strategy runs these steps.
  }
  return {bodies, program.outcomes};
}

}  // namespace locktest
