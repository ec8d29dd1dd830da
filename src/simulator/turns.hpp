#pragma once

#include "history/history.hpp"

namespace locktest {

enum class Turn : uint8_t { go, timeout, deadlock };

// Decides when each worker's operations happen. This one lets them run free.
class Turns {
 public:
  Turns() = default;
  virtual ~Turns() = default;
  Turns(const Turns&) = delete;
  Turns& operator=(const Turns&) = delete;

  // Returns when the operation may be sent, or when its wait has been ended for it.
  virtual Turn await(int /*worker*/, const Operation& /*operation*/) { return Turn::go; }

  // Whether the worker's statement was cancelled to stand for its timing out.
  virtual bool timed_out(int /*worker*/) { return false; }

  // For requests that another process serves: the server has answered, and the answer may be passed on.
  virtual void await_handover(int /*worker*/) {}
  // It seems to wait inside that process, or no longer does.
  virtual void set_hidden_wait(int /*worker*/, bool /*waits*/) {}
  virtual void note_irregularity() {}
};

}  // namespace locktest
