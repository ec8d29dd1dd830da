#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/outcome.hpp"
#include "base/text.hpp"

namespace locktest {

// Something that a request was seen to do or suffer. Each is counted once for a request.
enum class Symptom : uint8_t {
  released_before_commit,
  released_elsewhere,
  leaked_lock,
  two_holders,
  stale_snapshot,
  snapshot_after_duplicate,
  unguarded_write,
  read_before_lock,
  lease_expired,
  lock_connection_lost,
  waited_on_own_transaction,
  own_metadata_lock,
  committed_after_deadlock,
  foreign_session,
  insert_id_zero,
  // These follow the order of Incident.
  retried,
  rollback_only,
  holder_killed,
  holder_paused,
  commit_reply_lost,
  lock_shared,
};

constexpr std::array<std::string_view, 21> symptom_names{"released_before_commit",
                                                         "released_elsewhere",
                                                         "leaked_lock",
                                                         "two_holders",
                                                         "stale_snapshot",
                                                         "snapshot_after_duplicate",
                                                         "unguarded_write",
                                                         "read_before_lock",
                                                         "lease_expired",
                                                         "lock_connection_lost",
                                                         "waited_on_own_transaction",
                                                         "own_metadata_lock",
                                                         "committed_after_deadlock",
                                                         "foreign_session",
                                                         "insert_id_zero",
                                                         "retried",
                                                         "rollback_only",
                                                         "holder_killed",
                                                         "holder_paused",
                                                         "commit_reply_lost",
                                                         "lock_shared"};

// The first of the errors that one statement gave, and how many there were.
struct ErrorSample {
  unsigned code = 0;
  std::string where;
  std::string statement;
  std::string message;
  bool no_wait = false;
  bool needs_no_row_lock = false;  // so a wait was for a metadata lock
  int64_t count = 0;
};

// One transaction of a deadlock.
struct DeadlockMember {
  enum class Lock : uint8_t { row, gap, upgrade };

  std::string statement;  // that waits
  std::string table;
  std::string index;
  Lock lock = Lock::row;

  // What the history adds to the server's report.
  std::string where;
  Names takers;  // the statements of the next member that can have taken the lock
  bool through_foreign_key = false;
  Names missing_index;
};

// What diagnoses are drawn from.
struct Evidence {
  std::array<int64_t, symptom_names.size()> counts{};
  std::array<std::string, symptom_names.size()> places;  // the statement that showed each first
  std::vector<ErrorSample> errors;
  std::vector<DeadlockMember> deadlock;  // the last one; each member waits for the next
  Names writes;                          // the first few statements that wrote, with their places
  int connections_per_request = 0;       // the most that one request asked of one pool at once
  int workers_per_instance = 0;
  int pool_size = 0;
  int instances = 1;
  int64_t locks_in_a_row = 0;  // the most times that one holder took one lock with no statement between

  int64_t& operator[](Symptom symptom) { return counts[index_of(symptom)]; }
  int64_t operator[](Symptom symptom) const { return counts[index_of(symptom)]; }

  [[nodiscard]] bool lock_failed_to_exclude() const {
    return (*this)[Symptom::two_holders] + (*this)[Symptom::lease_expired] + (*this)[Symptom::lock_connection_lost] > 0;
  }
};

}  // namespace locktest
