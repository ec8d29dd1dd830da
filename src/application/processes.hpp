#pragma once

#include <sys/types.h>

#include <mutex>
#include <set>

#include "base/duration.hpp"

namespace locktest::application {

// The process groups of the application. Any thread may call it.
class ProcessGroups {
 public:
  void add(pid_t leader);
  void remove(pid_t leader);

  // Whether a thread of theirs is running or could run. Without Linux's /proc, none is.
  bool any_runnable();

 private:
  std::mutex mutex_;
  std::set<pid_t> leaders_;
  std::set<pid_t> members_;
  RealClock::time_point listed_at_;
};

}  // namespace locktest::application
