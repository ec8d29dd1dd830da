#pragma once

#include <bitset>
#include <map>
#include <optional>

#include "history/history.hpp"
#include "result/evidence.hpp"

namespace locktest {

// Follows the locks, transactions and statements of each request, and notes the patterns that are known to go wrong.
// It goes by what was sent and answered alone, and keeps no event.
class SymptomChecker {
 public:
  struct Sighting {
    Symptom symptom{};
    size_t event = 0;  // its place in the history
  };

  void add(const Event& event);

  [[nodiscard]] const Evidence& evidence() const { return evidence_; }
  // The first of each symptom, in the order of their being seen.
  [[nodiscard]] const std::vector<Sighting>& sightings() const { return sightings_; }

  // For each locking statement, those before it in its transaction, when it first ran.
  using Predecessors = std::map<const Statement*, std::vector<const Statement*>>;
  [[nodiscard]] const Predecessors& predecessors() const { return predecessors_; }

 private:
  struct Place {
    size_t event = 0;
    const Statement* statement = nullptr;
  };

  struct Transaction {
    uint64_t connection = 0;
    bool has_snapshot = false;
    bool snapshot_predates_lock = false;
    bool met_duplicate = false;
    bool wrote = false;
    std::optional<Place> released_lock;
    std::optional<Place> caught_deadlock;
    std::vector<const Statement*> locking;
    std::vector<const Statement*> reading;
  };

  struct Lock {
    std::string name;  // with its kind
    uint64_t connection = 0;
    Place taken;
    bool committed_since = false;
    bool used_since = false;
  };

  struct Request {
    std::vector<Transaction> transactions;
    std::vector<Lock> locks;
    std::optional<Lock> releasing;
    std::map<std::string, int, std::less<>> borrowed;  // by pool
    const Statement* unguarded_read = nullptr;
    bool read_is_guarded = false;  // a lock has been taken since
    uint64_t session = 0;          // the connection that it last changed, while it has it
    bool changed_session = false;
    bool last_id_was_zero = false;
    std::bitset<symptom_names.size()> flagged;
  };

  void flag(Request& request, Symptom symptom, Place place);
  void sent(Request& request, const Operation& operation);
  void answered(Request& request, const Operation& operation, const Answer& answer);
  void locked(Request& request, const Operation& operation);
  void unlocked(Request& request, const Operation& operation, const Answer& answer);
  void leave(const Request& request, const Lock& lock);
  void committed(Request& request, const Transaction* transaction);
  void ran(Request& request, Transaction* transaction, const Operation& operation);
  void read(Request& request, Transaction* transaction, const Operation& operation);
  void follow_session(Request& request, const Operation& operation, const Answer& answer);
  void failed(Request& request, Transaction* transaction, const Operation& operation, const Answer& answer);
  void ended(Request& request, bool leaks_locks);

  std::vector<Request> requests_;  // by worker
  std::map<std::string, int> holders_;
  std::map<std::pair<const Statement*, unsigned>, size_t> error_places_;
  Predecessors predecessors_;
  Evidence evidence_;
  std::vector<Sighting> sightings_;
  size_t seen_ = 0;
};

}  // namespace locktest
