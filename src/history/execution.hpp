#pragma once

#include "history/history.hpp"

namespace locktest {

struct Position {
  enum class State : uint8_t {
    ready,
    blocked,  // it stands before an operation that would have to wait
    waiting,  // in an operation that it has sent
    done,
  };

  State state = State::ready;
  Operation next;
  Outcome outcome{};
};

// One request for each of a few users, moved one operation at a time. Users count from 0.
class Execution {
 public:
  Execution() = default;
  virtual ~Execution() = default;
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;

  [[nodiscard]] virtual const std::vector<Position>& positions() const = 0;
  [[nodiscard]] virtual const Events& history() const = 0;

  // Both return once nobody is running. The first takes a user who is ready; the second ends the wait that would
  // end first.
  virtual void step(int user) = 0;
  virtual void time_out() = 0;

  // Something happened that no step caused, so the same steps need not give the same again.
  [[nodiscard]] virtual bool is_irregular() const { return false; }
  // A user waited for something that no operation shows.
  [[nodiscard]] virtual bool has_hidden_waits() const { return false; }
};

}  // namespace locktest
