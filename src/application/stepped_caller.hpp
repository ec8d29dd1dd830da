#pragma once

#include <condition_variable>

#include "application/installation.hpp"
#include "simulator/turns.hpp"
#include "subject/fault_plan.hpp"

namespace locktest::application {

// Makes each statement that a call causes a step of its user. Only a wait inside the application is guessed.
class SteppedCaller : public Caller, private Tap {
 public:
  SteppedCaller(Installation& application, const Settings& settings, Turns& turns, History& history,
                Footprints& its_footprints, mysql::Server& server);
  ~SteppedCaller() override;
  SteppedCaller(const SteppedCaller&) = delete;
  SteppedCaller& operator=(const SteppedCaller&) = delete;

  Response call(const Call& call) override;
  void abort() override;

 private:
  using Guard = std::unique_lock<std::mutex>;

  struct Held {
    std::shared_ptr<Line> line;
    Operation operation;
    bool wrote = false;
  };

  struct Lane {
    enum class State : uint8_t { outside, thinking, hidden_wait, stepping };

    int worker = 0;
    int instance = 0;
    State state = State::outside;
    const Statement* previous = nullptr;
    RealClock::time_point since;
    std::vector<Held> held;
    std::optional<Answer> answer;
    bool responded = false;
    std::map<uint64_t, int> transactions;  // their numbers, by connection
    int transactions_begun = 0;
    uint64_t lock_connection = 0;
    Names secrets;
    std::optional<FaultPlan> faults;
  };

  bool sent(const std::shared_ptr<Line>& line) override;
  void answered(const std::shared_ptr<Line>& line) override;
  void closed(const std::shared_ptr<Line>& line) override;

  Lane* sender_of(const Line& line);
  void note_news(Lane& lane);
  void think(Guard& guard, Lane& lane);
  void come_to_rest(Guard& guard, Lane& lane);
  void take_step(Guard& guard, Lane& lane);
  void pass_answer_on(Lane& lane, const Held& held, const Answer& answer);
  void strike(Lane& lane, Held& held);
  void record_fault(const Lane& lane, const char* text, Incident incident, const std::function<void()>& act);

  Installation& application_;
  Pace& pace_;
  const Settings settings_;
  Turns& turns_;
  History& history_;
  mysql::Server& server_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Lane> lanes_;
  std::map<uint64_t, size_t> connection_numbers_;
  std::optional<int64_t> first_user_;
  RealClock::time_point last_move_;
  bool aborted_ = false;
};

}  // namespace locktest::application
