#pragma once

#include "application/installation.hpp"
#include "simulator/simulated_subject.hpp"

namespace locktest::application {

// A real application. The simulator runs the steps around the calls, and any SQL that stands beside them.
class RealSubject : public SimulatedSubject {
 public:
  RealSubject(Database& database, const Program& program, std::optional<redis::Endpoint> redis,
              Installation& application)
      : SimulatedSubject(database, program, std::move(redis)), application_(application) {}

  void set_up(int64_t users) override;
  void introduce(const User& user, const Settings& settings) override;
  void restore(const std::function<void(bool unseen_writes)>& put_back) override;
  std::unique_ptr<Service> open(const Settings& settings, History& history, Footprints* footprints) override;
  std::unique_ptr<Execution> execute(const Settings& settings, const std::vector<User>& users,
                                     Footprints& footprints) override;
  [[nodiscard]] Names kept_tables() const override { return application_.kept_tables(); }
  [[nodiscard]] Names background_tables() const override { return application_.wire.background_tables(); }

 private:
  void reset();

  Installation& application_;
};

}  // namespace locktest::application
