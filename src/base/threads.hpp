#pragma once

#include <functional>
#include <memory>

#include "base/duration.hpp"

namespace locktest {

// Threads that work on one run. The first error of any of them ends the run.
class Threads {
 public:
  // `abort` must make every job return. It is called on an error, and if this is destroyed while jobs run.
  // Throws EnvironmentError if the system has no more threads.
  Threads(int threads, std::function<void()> abort);
  ~Threads();
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  void start(std::function<void()> job);

  // True once every job has returned.
  bool wait_for(Duration timeout);

  // Throws the first error, unless that was only an interruption.
  void rethrow() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace locktest
