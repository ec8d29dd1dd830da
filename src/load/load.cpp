#include "load/load.hpp"

#include <latch>

#include "base/threads.hpp"
#include "check/stalls.hpp"
#include "check/timings.hpp"
#include "database/evidence.hpp"
#include "load/arrivals.hpp"

namespace locktest::load {
namespace {

using namespace std::chrono_literals;

constexpr auto tick = 100ms;
constexpr auto stall_threshold = 2s;
constexpr auto commit_patience = 30s;

// Shows each event to the checkers, and keeps none.
struct Checkers : History {
  explicit Checkers(const Program& program) : timings(program.outcomes, program.endpoints) {}

  void record(const Event& event) override {
    const std::lock_guard guard(mutex);
    symptoms.add(event);
    timings.add(event);
    stalls.add(event);
  }

  std::mutex mutex;
  SymptomChecker symptoms;
  TimingChecker timings;
  StallChecker stalls;
};

class Race {
 public:
  Race(Database& database, Subject& subject, const Program& program, const Settings& settings)
      : database_(database),
        program_(program),
        settings_(settings),
        checkers_(program),
        service_(subject.open(settings, checkers_, nullptr)),
        queue_(settings, service_->clock()),
        ready_(settings.workers) {}

  // Returns why the run was cut short, if it was.
  std::string run(const std::function<void(const Progress&)>& on_progress) {
    const auto abort = [this] { service_->abort(); };
    const Stop::Callback on_stop(database_.stop, abort);
    database_.stop.check();
    Threads workers(settings_.workers, abort);
    for (int worker = 0; worker < settings_.workers; ++worker) workers.start([this, worker] { work(worker); });
    ready_.wait();
    service_->start();
    go_.count_down();

    std::string cut_short = watch(workers, on_progress);
    if (!cut_short.empty()) abort();
    workers.wait_for(forever);
    ended_ = service_->clock().now();
    database_.server.ask("DO 0");  // no verdict from a server that has gone
    if (database_.stop.requested()) return "interrupted by a signal";
    workers.rethrow();
    service_->finish();
    return cut_short;
  }

  void record(Run& run) {
    const std::lock_guard guard(checkers_.mutex);
    run.tally = checkers_.timings.tally();
    run.evidence = gather_evidence(checkers_.symptoms, settings_, database_);
    Load load = checkers_.timings.load();
    if (!run.cut_short.empty()) load.wall_seconds = to_seconds(ended_);
    load.skipped_seconds = to_seconds(service_->clock().skipped());
    load.faults = settings_.faults.asked_for();
    if (settings_.rate > 0) load.arrivals = queue_.summary(checkers_.timings.queue_wait());
    run.load = std::move(load);
  }

 private:
  void work(int worker) {
    ready_.count_down();
    go_.wait();
    User user;
    while (const auto arrival = queue_.next()) {
      user.number = arrival->user;
      draw(program_, static_cast<uint64_t>(settings_.seed), user.number, user.draws);
      service_->serve(worker, user, arrival->planned);
    }
    service_->retire();
  }

  std::string watch(Threads& workers, const std::function<void(const Progress&)>& on_progress) {
    const auto start = RealClock::now();
    auto last_movement = start;
    Progress progress;
    while (!workers.wait_for(std::min<Duration>(tick, start + settings_.time_limit - RealClock::now()))) {
      const auto now = RealClock::now();
      if (now - start >= settings_.time_limit) {
        return fmt::format("the time limit of {} ran out", format_duration(settings_.time_limit));
      }
      database_.server.check_alive();
      std::unique_lock guard(checkers_.mutex);
      const int64_t completed = checkers_.timings.completed();
      if (std::exchange(progress.completed, completed) != completed) last_movement = now;
      progress.stalled_for = now - last_movement;
      progress.waits = progress.stalled_for > stall_threshold ? checkers_.stalls.describe() : Names();
      // A server whose disk is full can answer everything but COMMIT, and wait for room without end.
      const Duration committing = service_->clock().now() - checkers_.stalls.oldest_commit().value_or(forever);
      if (std::min(committing, progress.stalled_for) > commit_patience) {
        throw EnvironmentError("the server has not answered a COMMIT for {}; is its disk full?",
                               format_duration(commit_patience));
      }
      guard.unlock();
      progress.fraction = settings_.duration && settings_.rate == 0
                              ? to_seconds(service_->clock().now()) / to_seconds(*settings_.duration)
                              : static_cast<double>(completed) / static_cast<double>(settings_.users);
      on_progress(progress);
    }
    return "";
  }

  Database& database_;
  const Program& program_;
  const Settings& settings_;
  Checkers checkers_;
  std::unique_ptr<Service> service_;
  Queue queue_;
  std::latch ready_;
  std::latch go_{1};
  Duration ended_{};
};

}  // namespace

void run(Database& database, Subject& subject, const Program& program, Settings settings,
         const std::function<void(const Progress&)>& on_progress, Run& run) {
  settings.users = planned_users(settings);
  subject.set_up(settings.users);
  for (User user{1}; user.number <= settings.users && !program.before.empty(); ++user.number) {
    database.check();
    draw(program, static_cast<uint64_t>(settings.seed), user.number, user.draws);
    subject.introduce(user, settings);
  }
  {
    Race race(database, subject, program, settings);
    run.cut_short = race.run(on_progress);
    race.record(run);
  }
  if (run.cut_short.empty()) {
    run.inspection = database.inspect(program, run.tally, run.tally.total());
    return;
  }
  // Requests were cut off halfway, so an invariant could fail on right code.
  for (const auto& invariant : program.invariants) {
    run.inspection.invariants.push_back({.name = invariant.name, .note = "is not checked in a partial run"});
  }
  try {
    run.inspection.observed = database.observe(program, run.tally, run.tally.total());
  } catch (const UsageError&) {
    return;  // 'observe' may rely on the run's being whole
  }
}

}  // namespace locktest::load
