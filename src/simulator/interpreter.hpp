#pragma once

#include "simulator/request.hpp"
#include "subject/fault_plan.hpp"

namespace locktest {

// Runs the step tree for one worker, one request after another.
class Interpreter {
 public:
  Interpreter(Simulator& simulator, int worker) : request_(simulator, worker) {}

  // Serves the user, who was due at `planned`. Throws UsageError, EnvironmentError or Interrupted.
  Outcome serve(const Steps& steps, const User& user, std::optional<Duration> planned = std::nullopt);

  [[nodiscard]] const Bindings& values() const { return request_.values; }

 private:
  struct Grant {
    size_t count = SIZE_MAX;
    Outcome rest{};
  };

  Flow run(const Steps& steps);
  Flow run(const SqlStep& step);
  Flow run(const DecisionStep& step);
  Flow run(const CallStep& step);
  Flow run(const SleepStep& step);
  static Flow run(const EndStep& step) { return step.outcome; }
  Flow run(const OneOfStep& step);
  Flow run(const GrantStep& step);
  Flow run(const ConnectionScope& scope);
  Flow run(const TransactionScope& scope);
  Flow run(const LockScope& scope);
  Flow run(const RetryScope& scope);
  Flow run(const BatchScope& scope);

  // Sets `reaction` to the steps that follow from the result.
  Flow execute(const SqlStep& step, const Steps*& reaction);
  Flow react_to_error(const SqlStep& step, const mysql::Error& error, const Steps*& reaction);
  void seed_rand();
  void strike_holder();
  bool loses_reply();
  Flow in_new_transaction(const TransactionScope& scope);
  Flow begin(const OpenTransaction& transaction);
  Flow end(Operation::Kind kind, const OpenTransaction& transaction);
  void lead_batch(const BatchScope& scope, const std::string& key, const std::vector<Batches::Member>& members);

  Request request_;
  FaultPlan faults_;
  Random jitter_{0, Stream::backoff, 0};
  Grant grant_;
  int64_t rands_ = 0;
  bool has_called_ = false;
};

}  // namespace locktest
