#include "simulator/interpreter.hpp"

#include "simulator/locks.hpp"

namespace locktest {
namespace {

using Kind = Operation::Kind;

// The requests of a batch as a derived table.
Value batch_table(const Program& program, const std::vector<Batches::Member>& members) {
  std::string sql = "(";
  auto out = std::back_inserter(sql);
  for (size_t place = 1; place <= members.size(); ++place) {
    const User& user = members[place - 1].user;
    const bool first = place == 1;
    fmt::format_to(out, fmt::runtime(first ? "SELECT {} AS place, {} AS user" : " UNION ALL SELECT {}, {}"), place,
                   user.number);
    for (size_t i = 0; i < program.variables.size(); ++i) {
      fmt::format_to(out, fmt::runtime(first ? ", {} AS `{}`" : ", {}"), user.draws.variables[i],
                     program.variables[i].name);
    }
  }
  return {Value::Type::table, sql + ")"};
}

}  // namespace

Outcome Interpreter::serve(const Steps& steps, const User& user, std::optional<Duration> planned) {
  const Settings& settings = request_.simulator.settings;
  request_.begin(user);
  faults_ = FaultPlan(settings, user.number);
  jitter_ = Random(static_cast<uint64_t>(settings.seed), Stream::backoff, user.number);
  rands_ = 0;
  has_called_ = false;
  const Outcome outcome = run(steps).value_or(Outcome::success);
  request_.end(outcome, planned);
  return outcome;
}

Flow Interpreter::run(const Steps& steps) {
  for (const Step& step : steps) {
    if (const Flow flow = std::visit([this](const auto& action) { return this->run(action); }, step.action)) {
      return flow;
    }
  }
  return std::nullopt;
}

Flow Interpreter::run(const DecisionStep& step) {
  std::string sql;
  request_.values.render(step.query, sql);
  const mysql::Reply reply = request_.simulator.decide(request_.worker, sql);
  if (reply.error) fail_statement(step.query, *reply.error);
  if (step.query.columns.empty()) return run(reply.integer() == 1 ? step.then : step.otherwise);
  request_.values.take(step.query, reply.columns, reply.cells);
  return std::nullopt;
}

Flow Interpreter::run(const SleepStep& step) {
  request_.sleep(step.length);
  return std::nullopt;
}

Flow Interpreter::run(const OneOfStep& step) {
  const auto branch = static_cast<size_t>(request_.user->draws.branches[step.choice]);
  if (step.endpoints[branch] >= 0) request_.endpoint = step.endpoints[branch];
  return run(step.branches[branch]);
}

Flow Interpreter::run(const ConnectionScope& scope) {
  return request_.with_borrowed(scope.pool, [&] { return run(scope.steps); });
}

Flow Interpreter::run(const LockScope& scope) {
  HeldLock lock(request_, scope);
  Flow flow;
  const HeldLock::Result result = lock.acquire(flow);
  if (result != HeldLock::Result::held) return result == HeldLock::Result::failed ? flow : run(scope.on_timeout);
  flow = run(scope.steps);
  lock.release(flow);
  return flow;
}

Flow Interpreter::run(const RetryScope& scope) {
  const Bindings values = request_.values;
  const Grant grant = grant_;
  Flow flow = run(scope.steps);
  for (int64_t attempt = 2; attempt <= scope.attempts && flow && contains(scope.when, *flow); ++attempt) {
    request_.report(Incident::retried);
    request_.values = values;
    grant_ = grant;
    // A backoff cannot use up its attempts while the holder could move.
    request_.sleep(std::chrono::round<Duration>(scope.backoff * (0.5 + jitter_.fraction())),
                   attempt == scope.attempts ? Operation::Delay::until_alone : Operation::Delay::until_progress);
    flow = run(scope.steps);
  }
  return flow;
}

Flow Interpreter::run(const GrantStep& step) {
  const Value& value = request_.values.get(step.count, step.where);
  const auto count = parse_number(value.data);
  if (!count) step.where.fail("'first' must be a number, and is {}", value.shown());
  constexpr double more_than_any_batch = 1e6;
  grant_ = {static_cast<size_t>(std::clamp(*count, 0.0, more_than_any_batch)), step.rest};
  return std::nullopt;
}

Flow Interpreter::run(const BatchScope& scope) {
  Batches& batches = request_.simulator.batches;
  const int worker = request_.worker;
  const std::string name = request_.values.render(scope.key);
  const std::string key = fmt::format("{}:{}:{}", request_.simulator.instance_of(worker), scope.number, name);
  Operation& operation = request_.prepare(Kind::join_batch);
  if (request_.describes()) operation.text = fmt::format("join the batch '{}'", name);
  operation.resource = key;
  request_.send();
  batches.join(key, {worker, *request_.user});
  request_.answered();

  request_.prepare(Kind::await_batch).text = "take its turn in the batch";
  operation.resource = key;
  request_.send();
  const std::vector<Batches::Member> members = batches.await(key, worker, scope.size);
  Answer& answer = request_.answer();
  answer.text = members.empty() ? "was served" : "serves " + counted(static_cast<int64_t>(members.size()), "request");
  if (members.empty()) answer.digest = index_of(batches.outcome(worker).value_or(Outcome::unknown));
  for (const auto& member : members) answer.digest = mix(answer.digest, member.worker);
  request_.answered();

  if (!members.empty()) lead_batch(scope, key, members);
  const Flow outcome = batches.outcome(worker);
  return outcome == Outcome::success ? std::nullopt : outcome;
}

void Interpreter::lead_batch(const BatchScope& scope, const std::string& key,
                             const std::vector<Batches::Member>& members) {
  const Bindings own_values = request_.values;
  request_.values.give(batch_slot, batch_table(request_.simulator.program, members));
  request_.values.give(batch_size_slot, Value::of(static_cast<int64_t>(members.size())));
  grant_ = {};
  const Flow flow = run(scope.steps);
  request_.values = own_values;
  if (!request_.succeeds(flow)) grant_ = {};  // what was not committed was neither granted nor refused
  Operation& operation = request_.prepare(Kind::finish_batch);
  operation.text = "answer the batch";
  operation.resource = key;
  request_.send();
  request_.simulator.batches.finish(key, members, grant_.count, flow.value_or(Outcome::success), grant_.rest);
  request_.answered();
}

}  // namespace locktest
