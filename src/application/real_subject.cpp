#include "application/real_subject.hpp"

#include "application/load_tap.hpp"
#include "application/stepped_caller.hpp"

namespace locktest::application {
namespace {

using namespace std::chrono_literals;

class RealService : public FreeService {
 public:
  RealService(Context& context, const Settings& settings, History& history, Footprints* footprints,
              Installation& application)
      : FreeService(context, settings, history, footprints, &application),
        application_(application),
        tap_(settings, history, clock()),
        // A search has learnt by now whether the application writes after it has answered.
        last_quiet_(settings.in_search ? 2 * application.pace.late_gap : 200ms) {
    tap_.footprints = footprints;
    application.wire.set_tap(&tap_);
  }

  ~RealService() override { application_.wire.set_tap(nullptr); }
  RealService(const RealService&) = delete;
  RealService& operator=(const RealService&) = delete;

  // The first user goes alone until the application has shown that it uses our database.
  Outcome serve(int worker, const User& user, std::optional<Duration> planned) override {
    if (application_.wire.was_connected_to()) return FreeService::serve(worker, user, planned);
    std::unique_lock guard(first_);
    if (first_failure_) std::rethrow_exception(first_failure_);
    if (application_.wire.was_connected_to()) {
      guard.unlock();
      return FreeService::serve(worker, user, planned);
    }
    try {
      const Outcome outcome = FreeService::serve(worker, user, planned);
      application_.check_connected();
      return outcome;
    } catch (...) {
      first_failure_ = std::current_exception();
      throw;
    }
  }

  void finish() override {
    application_.await_quiet(last_quiet_);
    application_.wire.check();
    FreeService::finish();
  }

 private:
  Installation& application_;
  LoadTap tap_;
  Duration last_quiet_;
  std::mutex first_;
  std::exception_ptr first_failure_;
};

}  // namespace

void RealSubject::reset() {
  const Steps& steps = context_.program.application->reset;
  if (steps.empty()) return;
  User nobody;
  draw(context_.program, 1, 1, nobody.draws);
  run_alone(context_, {}, steps, nobody, &application_, "reset");
}

void RealSubject::set_up(int64_t users) {
  context_.spares.clear();
  application_.forget_cookies();
  application_.wire.without_jobs([&] {
    application_.restore();
    context_.database.load(context_.program.setup, context_.program, users);
  });
  reset();
}

void RealSubject::introduce(const User& user, const Settings& settings) {
  if (context_.program.before.empty()) return;
  SimulatedSubject::introduce(user, settings, &application_);
  application_.keep_cookies(user.number);
  application_.check_connected();
}

void RealSubject::restore(const std::function<void(bool)>& put_back) {
  application_.wire.clean_lines();
  application_.wire.without_jobs([&] { put_back(application_.wire.take_stray_writes()); });
  reset();
}

std::unique_ptr<Service> RealSubject::open(const Settings& settings, History& history, Footprints* footprints) {
  return std::make_unique<RealService>(context_, settings, history, footprints, application_);
}

std::unique_ptr<Execution> RealSubject::execute(const Settings& settings, const std::vector<User>& users,
                                                Footprints& footprints) {
  return std::make_unique<Lockstep>(context_, settings, users, footprints, probe(),
                                    [&](Turns& turns, History& history) {
                                      return std::make_unique<SteppedCaller>(application_, settings, turns, history,
                                                                             footprints, context_.database.server);
                                    });
}

}  // namespace locktest::application
