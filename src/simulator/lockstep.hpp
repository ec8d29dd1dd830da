#pragma once

#include "base/threads.hpp"
#include "database/waits.hpp"
#include "simulator/simulator.hpp"

namespace locktest {

// One request for each user, on real threads and connections, moved one operation at a time.
class Lockstep : public Execution, private Turns, private History {
 public:
  // Makes the caller for steps that go to a real application.
  using MakeCaller = std::function<std::unique_ptr<Caller>(Turns&, History&)>;

  Lockstep(Context& context, const Settings& settings, std::vector<User> users, Footprints& footprints,
           WaitProbe& probe, const MakeCaller& make_caller = {});
  ~Lockstep() override;
  Lockstep(const Lockstep&) = delete;
  Lockstep& operator=(const Lockstep&) = delete;

  [[nodiscard]] const std::vector<Position>& positions() const override { return positions_; }
  [[nodiscard]] const Events& history() const override { return history_; }
  void step(int user) override;
  void time_out() override;
  [[nodiscard]] bool is_irregular() const override { return irregular_; }
  [[nodiscard]] bool has_hidden_waits() const override { return hidden_waits_; }

 private:
  struct Lane {
    enum class State : uint8_t { running, standing, handing_over, hidden_wait, done };

    // Shared with the user's thread.
    State state = State::running;
    Operation operation;
    Turn turn = Turn::go;
    bool in_server = false;  // its operation is under way there
    bool cancelled = false;
    Outcome outcome{};
    Events unlisted;

    // The controller's own.
    bool known_waiting = false;
    bool waits_for_row = false;
    std::optional<std::pair<Duration, size_t>> wait_ends;  // on the clock, then by the order of waiting
    size_t wait_event = 0;
  };

  Turn await(int worker, const Operation& operation) override;
  bool timed_out(int worker) override;
  void await_handover(int worker) override;
  void set_hidden_wait(int worker, bool waits) override;
  void note_irregularity() override { irregular_ = true; }
  void record(const Event& event) override;
  [[nodiscard]] bool keeps_rows() const override { return true; }

  Lane& lane(int user) { return lanes_[static_cast<size_t>(user)]; }
  void abort();
  void check();
  void release(int user, Turn turn);
  void settle(int mover);
  [[nodiscard]] bool could_have_freed(int mover);
  bool ask_server(const std::vector<std::pair<int, Operation>>& under_way, Duration since);
  void take_stock(int mover);
  void place(int user, int mover);
  [[nodiscard]] std::optional<int> named_deadlock_victim();

  Duration row_lock_timeout_;
  std::vector<User> users_;
  WaitProbe& probe_;
  std::vector<Position> positions_;
  Events history_;
  size_t waits_begun_ = 0;
  std::atomic<bool> irregular_ = false;
  std::atomic<bool> hidden_waits_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::condition_variable> released_;
  std::vector<Lane> lanes_;
  bool aborted_ = false;
  bool moving_ = true;  // the controller is inside a call

  std::unique_ptr<Caller> caller_;
  Simulator simulator_;
  Threads threads_;
};

}  // namespace locktest
