#pragma once

#include "application/wire.hpp"
#include "base/clock.hpp"
#include "subject/fault_plan.hpp"

namespace locktest::application {

// Under load nobody can tell whose statement is whose. So each connection counts as a worker of its own, from its
// first statement until it holds nothing again. Latency and faults act here.
class LoadTap : public Tap {
 public:
  LoadTap(const Settings& settings, History& history, const Clock& clock);

  bool sent(const std::shared_ptr<Line>& line) override;
  void answered(const std::shared_ptr<Line>& line) override;
  void closed(const std::shared_ptr<Line>& line) override;

 private:
  void record(Line& line, Event::Type type);
  void record_use(const Line& line, Operation::Kind kind);
  void report(const Line& line, Incident incident);
  void end_use(Line& line);
  FaultPlan& faults_of(const Line& line) { return faults_[static_cast<size_t>(line.owner - settings_.workers)]; }

  const Settings settings_;
  History& history_;
  const Clock& clock_;
  std::vector<FaultPlan> faults_;
  std::vector<int> free_workers_;
  int64_t uses_ = 0;
  std::weak_ptr<Line> lock_holder_;  // the last that was given a named lock
};

}  // namespace locktest::application
