#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "redis/leases.hpp"

namespace locktest {

// Renews leases every third of their length, as Redisson's watchdog does, unless their holder is frozen.
class Renewer {
 public:
  explicit Renewer(redis::Leases& leases);
  ~Renewer();
  Renewer(const Renewer&) = delete;
  Renewer& operator=(const Renewer&) = delete;

  void keep(const std::string& token, const std::string& name, Duration lease);
  void drop(const std::string& token);
  void freeze(const std::string& token, bool frozen);

 private:
  struct Kept {
    std::string name;
    Duration lease{};
    bool frozen = false;
    RealClock::time_point due;
  };

  void run();

  redis::Leases& leases_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Kept> kept_;
  RealClock::time_point next_look_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace locktest
