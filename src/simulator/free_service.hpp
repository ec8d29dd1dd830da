#pragma once

#include "base/threads.hpp"
#include "simulator/interpreter.hpp"

namespace locktest {

// The simulator with its workers running free, and its idle waits skipped.
class FreeService : public Service {
 public:
  FreeService(Context& context, const Settings& settings, History& history, Footprints* footprints, Caller* caller);

  void start() override;
  [[nodiscard]] const Clock& clock() const override { return simulator_.waits.clock; }
  Outcome serve(int worker, const User& user, std::optional<Duration> planned) override;
  void retire() override { simulator_.waits.retire(); }
  void abort() override { simulator_.abort(); }
  void finish() override;
  [[nodiscard]] int64_t fences() const override { return simulator_.last_fence; }

 private:
  Turns free_;
  Simulator simulator_;
  std::deque<Interpreter> interpreters_;
  Threads timekeeper_;
};

// Runs steps that are neither raced nor timed, such as `before`, and returns what they read.
// Throws UsageError unless they succeed.
Bindings run_alone(Context& context, Settings settings, const Steps& steps, const User& user, Caller* caller,
                   std::string_view what);

}  // namespace locktest
