#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "history/history.hpp"
#include "proxy/proxy.hpp"
#include "sql/footprints.hpp"

namespace locktest::application {

// One connection of the application, as the proxy's thread knows it.
struct Line {
  static constexpr int nobody = -1;

  std::shared_ptr<proxy::Link> link;
  Event event;  // of the statement under way
  Isolation isolation{};
  std::optional<Isolation> next_isolation;
  int named_locks = 0;
  int owner = nobody;  // for the tap to use
  bool wrote = false;  // in its open transaction
  bool busy = true;
  bool is_step = false;  // the statement under way is more than housekeeping
  bool tapped = false;   // and the tap has it
  bool in_background = false;
  bool closed = false;  // for the tap to use

  [[nodiscard]] bool holds_anything() const { return link->conversation.in_transaction() || named_locks > 0; }
};

// Decides when statements and their answers pass. Its calls come on the proxy's thread.
class Tap {
 public:
  Tap() = default;
  virtual ~Tap() = default;
  Tap(const Tap&) = delete;
  Tap& operator=(const Tap&) = delete;

  // It must see to the line's being released, unless it returns false: then the statement was nobody's.
  virtual bool sent(const std::shared_ptr<Line>& line) = 0;
  // It must see to its being delivered.
  virtual void answered(const std::shared_ptr<Line>& line) = 0;
  virtual void closed(const std::shared_ptr<Line>& line) = 0;

  Duration one_way{};  // the latency that housekeeping gets too
  bool keeps_rows = false;
  Footprints* footprints = nullptr;
};

// Reads the application's statements as operations, and lets housekeeping and background work pass.
class Wire : private proxy::Listener {
 public:
  Wire(const std::string& server_socket, Isolation default_isolation, bool lowers_lock_names);
  ~Wire() override;

  // Returns once the proxy's thread has taken note. With no tap, everything passes.
  void set_tap(Tap* tap);
  // While this is on, whatever is sent is taken for the work of background threads.
  void learn_background(bool on);
  // Ends the transactions and named locks that idle connections have been left with.
  void clean_lines();
  // Does the work between two transactions of each background job.
  void without_jobs(const std::function<void()>& work);

  [[nodiscard]] bool was_connected_to() const { return connected_; }
  // Whether a write that no tap saw has passed since the last call.
  bool take_stray_writes() { return stray_writes_.exchange(false); }
  [[nodiscard]] Names background_tables() const;
  // Since when nothing has been sent or answered; now, while housekeeping is under way.
  [[nodiscard]] RealClock::time_point quiet_since() const;
  // Throws EnvironmentError if the proxy could not follow a connection.
  void check() const;

  // Runs it on the proxy's thread.
  void post(std::function<void()> job) { proxy_.post(std::move(job)); }
  int listen(int port, int instance) { return proxy_.listen(port, instance); }

 private:
  void opened(const std::shared_ptr<proxy::Link>& link) override;
  void commanded(proxy::Link& link, proxy::Command command) override;
  void answered(proxy::Link& link) override;
  void closed(proxy::Link& link, const std::string& fault) override;

  const Statement& statement_of(const std::string& sql);
  bool describe(Line& line, std::string sql);
  bool is_background(Line& line);
  void note_traffic(const Line& line, int housekeeping);
  void call(const std::function<void()>& job);

  Isolation default_isolation_;
  bool lowers_lock_names_;
  std::unordered_map<std::string, Statement> statements_;  // by shape
  std::unordered_map<const proxy::Link*, std::shared_ptr<Line>> lines_;
  std::set<const Statement*> background_;
  Tap* tap_ = nullptr;
  bool learning_ = false;
  std::optional<std::vector<std::shared_ptr<Line>>> waiting_jobs_;  // while they must wait

  std::atomic<bool> connected_ = false;
  std::atomic<bool> stray_writes_ = false;
  std::atomic<int> housekeeping_ = 0;
  std::atomic<RealClock::time_point> last_traffic_{};
  mutable std::mutex mutex_;
  std::set<std::string> background_tables_;
  std::string fault_;

  proxy::Proxy proxy_;
};

}  // namespace locktest::application
