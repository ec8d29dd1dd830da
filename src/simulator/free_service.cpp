#include "simulator/free_service.hpp"

namespace locktest {

FreeService::FreeService(Context& context, const Settings& settings, History& history, Footprints* footprints,
                         Caller* caller)
    : simulator_(context, settings, {history, free_, footprints, caller}), timekeeper_(1, [this] { abort(); }) {
  context.spares.clear();
  for (int worker = 0; worker < settings.workers; ++worker) interpreters_.emplace_back(simulator_, worker);
  simulator_.fill_pools();
}

void FreeService::start() {
  simulator_.waits.clock.start();
  const Program& program = simulator_.program;
  if (simulator_.settings.real_time || program.traits.reads_clock || program.application) return;
  timekeeper_.start([this] {
    simulator_.timekeeper.run([this](uint64_t connection) { simulator_.context.database.server.cancel(connection); });
  });
}

Outcome FreeService::serve(int worker, const User& user, std::optional<Duration> planned) {
  if (simulator_.waits.aborted()) throw Interrupted();
  if (planned) simulator_.waits.sleep_until(worker, *planned);
  return interpreters_[static_cast<size_t>(worker)].serve(simulator_.program.steps, user, planned);
}

void FreeService::finish() {
  simulator_.waits.abort();
  timekeeper_.wait_for(forever);
  timekeeper_.rethrow();
}

Bindings run_alone(Context& context, Settings settings, const Steps& steps, const User& user, Caller* caller,
                   std::string_view what) {
  struct Unrecorded : History {
    void record(const Event& /*event*/) override {}
  } history;
  Turns free;
  settings.workers = settings.instances = 1;
  settings.faults = {};
  settings.latency = {};
  settings.in_search = false;
  Simulator simulator(context, settings, {history, free, nullptr, caller});
  simulator.waits.clock.start();
  Interpreter interpreter(simulator, 0);
  const Outcome outcome = interpreter.serve(steps, user);
  if (!context.program.is_success(outcome)) {
    throw UsageError("the steps under '{}' ended with {}", what, context.program.type_of(outcome).name);
  }
  return interpreter.values();
}

}  // namespace locktest
