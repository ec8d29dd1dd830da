#pragma once

#include <shared_mutex>

#include "application/http.hpp"
#include "application/pace.hpp"
#include "application/processes.hpp"
#include "application/wire.hpp"
#include "database/copies.hpp"
#include "database/database.hpp"
#include "sandbox/descendants.hpp"

namespace locktest::application {

// The running application, with the proxy in front of its database. It lasts for as long as runs can share it.
class Installation : public Caller {
 public:
  using Say = std::function<void(std::string_view)>;

  // Makes the schema, starts the instances, and waits until they are ready. Throws EnvironmentError.
  Installation(Database& database, const Program& program, int instances, const Say& say);

  [[nodiscard]] bool suits(const Program& program, int instances) const;

  // Puts the data back as it was when the application was ready.
  void restore();
  [[nodiscard]] const Names& kept_tables() const { return description_.keep; }

  // Throws EnvironmentError if the application has died or hangs.
  Response call(const Call& call) override;
  void abort() override { aborted_ = true; }

  // The cookies of the first worker's last call become those that this user starts from.
  void keep_cookies(int64_t user);
  void forget_cookies();
  // The values of the cookies that a call will send.
  Names cookie_values(const Call& call);

  // An application that ignores its variables would be loading its real database. Throws EnvironmentError.
  void check_connected() const;
  // Returns once it has sent nothing for that long and none of its threads can run, or else after a few seconds.
  void await_quiet(Duration length);

  Wire wire;
  ProcessGroups processes;
  Pace pace;

 private:
  struct Instance {
    std::string origin;
    int port = 0;
    Names environment;
    std::unique_ptr<sandbox::Process> process;
  };

  void start(Instance& instance, const Say& say);
  HttpClient& client(int worker);
  Response run_command(const Call& call);

  Database& database_;
  Application description_;
  std::string key_;
  sandbox::Home home_;
  sandbox::Descendants descendants_{home_};
  std::deque<Instance> instances_;
  Schema schema_;
  std::optional<Copies> copies_;
  Copies::State when_ready_;
  bool untouched_ = true;
  std::atomic<bool> aborted_ = false;
  std::shared_mutex mutex_;
  std::map<int, HttpClient> clients_;
  std::map<int64_t, Names> cookies_;
};

}  // namespace locktest::application
