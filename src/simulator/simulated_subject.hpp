#pragma once

#include "simulator/free_service.hpp"
#include "simulator/lockstep.hpp"

namespace locktest {

// The scenario's steps, run by the simulator.
class SimulatedSubject : public Subject {
 public:
  SimulatedSubject(Database& database, const Program& program, std::optional<redis::Endpoint> redis)
      : context_{database, program, std::move(redis)} {}

  void set_up(int64_t users) override {
    context_.spares.clear();
    context_.database.scratch.clear();
    context_.database.load(context_.program.setup, context_.program, users);
  }

  void introduce(const User& user, const Settings& settings) override { introduce(user, settings, nullptr); }

  std::unique_ptr<Service> open(const Settings& settings, History& history, Footprints* footprints) override {
    return std::make_unique<FreeService>(context_, settings, history, footprints, nullptr);
  }

  std::unique_ptr<Execution> execute(const Settings& settings, const std::vector<User>& users,
                                     Footprints& footprints) override {
    return std::make_unique<Lockstep>(context_, settings, users, footprints, probe());
  }

 protected:
  void introduce(const User& user, const Settings& settings, Caller* caller) {
    if (context_.program.before.empty()) return;
    context_.introductions.erase(user.number);
    context_.introductions.emplace(user.number,
                                   run_alone(context_, settings, context_.program.before, user, caller, "before"));
  }

  WaitProbe& probe() { return probe_ ? *probe_ : probe_.emplace(context_.database.server); }

  Context context_;

 private:
  std::optional<WaitProbe> probe_;
};

}  // namespace locktest
