#pragma once

#include <optional>

#include "simulator/simulator.hpp"

namespace locktest {

// How a step ended the request. Absent while the request goes on.
using Flow = std::optional<Outcome>;

struct OpenTransaction {
  Pooled* connection = nullptr;
  OpenTransaction* outer = nullptr;
  Isolation isolation = Isolation::repeatable_read;
  int depth = 1;
  bool wrote = false;
  bool rollback_only = false;
};

// The request that one worker is serving: its state, and the operations that steps are made of.
class Request {
 public:
  Request(Simulator& its_simulator, int its_worker);

  void begin(const User& its_user);
  void end(Outcome outcome, std::optional<Duration> planned);

  // An operation is prepared, sent, done by the caller, and answered. Each step of that goes into the history.
  Operation& prepare(Operation::Kind kind, const Statement* statement = nullptr);
  Turn send();
  Answer& answer() { return event_.answer; }
  void answered();
  // Takes the answer from the current connection's reply.
  void answered(const mysql::Reply& reply);
  void report(Incident incident);

  // Runs `work` with a borrowed connection as the current one.
  template <class Work>
  Flow with_borrowed(PoolKind kind, Work work) {
    Pooled* pooled = borrow(kind);
    if (pooled == nullptr) return Outcome::pool_timeout;
    Pooled* previous = std::exchange(current, pooled);
    const Flow flow = work();
    give_back(*pooled);
    current = previous;
    return flow;
  }

  template <class Work>
  Flow with_connection(Work work) {
    return current != nullptr ? work() : with_borrowed(PoolKind::main, work);
  }

  // One call to a server, with the network's delay on both ways.
  template <class Call>
  decltype(auto) round_trip(Call call) {
    travel();
    decltype(auto) reply = call();
    if (simulator.waits.aborted() || simulator.context.database.stop.requested()) throw Interrupted();
    travel();
    return reply;
  }

  const mysql::Reply& query(std::string_view sql);

  // Afterwards the other users get a head start of `delay`.
  void sleep(Duration length, Operation::Delay delay = Operation::Delay::none);
  void pause(Duration length, Operation::Delay delay);

  [[nodiscard]] bool succeeds(Flow flow) const { return !flow || simulator.program.is_success(*flow); }
  [[nodiscard]] bool describes() const { return describes_; }
  // The open transaction that a statement sent now would belong to.
  [[nodiscard]] OpenTransaction* transaction_on_current() const;

  Simulator& simulator;
  const int worker;
  const User* user = nullptr;
  Bindings values;
  int endpoint = -1;
  Pooled* current = nullptr;
  OpenTransaction* transaction = nullptr;
  std::vector<const Claim*> locks;

 private:
  Pooled* borrow(PoolKind kind);
  void give_back(Pooled& pooled);
  void discard_if_lost(Pooled& pooled);
  void travel();
  void record(Event::Type type);

  const bool describes_;
  Event event_;  // reused, so that a statement allocates nothing
  Duration began_{};
  Operation::Delay delay_ = Operation::Delay::none;
  Duration overslept_{};
};

}  // namespace locktest
