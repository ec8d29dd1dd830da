#pragma once

#include <memory>
#include <optional>

#include "base/clock.hpp"
#include "history/execution.hpp"
#include "scenario/draws.hpp"
#include "sql/footprints.hpp"
#include "subject/settings.hpp"

namespace locktest {

struct User {
  int64_t number = 0;  // from 1
  Draws draws;
};

// A subject whose workers run free, each on a thread of the caller's.
class Service {
 public:
  Service() = default;
  virtual ~Service() = default;
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  // Starts its clock.
  virtual void start() = 0;
  [[nodiscard]] virtual const Clock& clock() const = 0;

  // Serves the user, not before `planned`. Throws UsageError, EnvironmentError or Interrupted, which end the run.
  virtual Outcome serve(int worker, const User& user, std::optional<Duration> planned) = 0;
  // A worker has served its last user.
  virtual void retire() = 0;

  // Ends every wait. Any thread may call it.
  virtual void abort() = 0;
  // Once no worker serves: waits for the work that requests left behind, and throws what went wrong beside them.
  virtual void finish() = 0;

  // The fencing tokens that have been used up.
  [[nodiscard]] virtual int64_t fences() const = 0;
};

// What serves the users' requests: the simulated application, or a real one.
class Subject {
 public:
  Subject() = default;
  virtual ~Subject() = default;
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  // Leaves the data as the setup makes it for that many users.
  virtual void set_up(int64_t users) = 0;
  // Runs the scenario's `before` steps for this user.
  virtual void introduce(const User& user, const Settings& settings) = 0;
  // Has the data put back, and then forgets what it knew of the old. `put_back` is told whether there were writes
  // that no history shows.
  virtual void restore(const std::function<void(bool unseen_writes)>& put_back) { put_back(false); }

  // With `footprints`, each operation of the history has its own.
  virtual std::unique_ptr<Service> open(const Settings& settings, History& history, Footprints* footprints) = 0;
  virtual std::unique_ptr<Execution> execute(const Settings& settings, const std::vector<User>& users,
                                             Footprints& footprints) = 0;

  // Tables whose rows it changes by itself, apart from any request.
  [[nodiscard]] virtual Names background_tables() const { return {}; }
  // Tables that are neither restored nor compared.
  [[nodiscard]] virtual Names kept_tables() const { return {}; }
};

}  // namespace locktest
