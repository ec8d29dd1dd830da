#pragma once

#include <future>

#include "database/database.hpp"

namespace locktest {

// Once the time is up, ends whatever runs on the database, a setup or a check too, until this object goes.
class TimeLimit {
 public:
  TimeLimit(Database& database, Duration limit)
      : database_(database), watcher_([this, limit, ended = ended_.get_future()] {
          for (Duration wait = limit; ended.wait_for(wait) == std::future_status::timeout;
               wait = std::chrono::milliseconds(200)) {
            database_.out_of_time = true;
            database_.server.sever_all();
          }
        }) {}

  ~TimeLimit() {
    ended_.set_value();
    watcher_.join();
    database_.out_of_time = false;
  }

  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;

 private:
  Database& database_;
  std::promise<void> ended_;
  std::thread watcher_;
};

}  // namespace locktest
