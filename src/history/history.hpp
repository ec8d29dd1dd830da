#pragma once

#include <string>
#include <vector>

#include "base/duration.hpp"
#include "base/locking.hpp"
#include "base/outcome.hpp"
#include "base/value.hpp"
#include "sql/schema.hpp"

namespace locktest {

// What a user is about to do.
struct Operation {
  // The letters are those of a schedule.
  enum class Kind : char {
    borrow = 'b',
    give_back = 'r',
    begin = 't',
    sql = 'q',
    commit = 'c',
    rollback = 'x',
    lock = 'l',
    unlock = 'u',
    join_batch = 'j',
    await_batch = 'w',
    finish_batch = 'f',
    sleep = 's',
    fault = 'k',
    call = 'h',  // an HTTP request or a command
  };

  // How long it lets the other users go first, having slept.
  enum class Delay : uint8_t { none, until_progress, until_alone };

  Kind kind = Kind::sql;
  std::string text;
  const Statement* statement = nullptr;  // where it was written and what it does; it outlives the history
  const Footprint* footprint = nullptr;  // known only in a search
  uint64_t connection = 0;
  std::string label;    // of the connection, for people
  int transaction = 0;  // which of the user's open transactions it runs in, from 1
  Isolation isolation = Isolation::repeatable_read;
  std::string resource;  // the lock, pool or batch
  LockKind lock = LockKind::named;
  Duration timeout = forever;
  Delay delay = Delay::none;
  bool is_private = false;      // no other user can tell when it happens
  bool shares_session = false;  // it matters what ran on its connection before
};

struct Answer {
  unsigned error = 0;  // MySQL's number
  uint64_t count = 0;  // rows; 1 for a lock or a connection that was had or given up, or a call that went well
  uint64_t id = 0;     // an insert's id, or a fencing token
  bool has_rows = false;
  bool in_transaction = false;
  bool connection_lost = false;
  std::string text;             // an error's message, or what came of an operation that is no SQL
  Fields row;                   // the first, if the history keeps rows
  uint64_t digest = 0;          // of whatever else the user learnt
  uint64_t resource_state = 0;  // a digest of the pool or lock afterwards, where the subject can tell
};

// What happened to a request, as opposed to what it did.
enum class Incident : uint8_t { retried, rollback_only, holder_killed, holder_paused, commit_reply_lost, lock_shared };

struct Event {
  enum class Type : uint8_t {
    request_began,
    sent,
    waits,
    answered,
    incident,
    request_ended,
    connection_idle,  // where requests cannot be told apart, a connection that holds nothing ends one
  };

  Type type = Type::sent;
  int worker = 0;  // from 0; in a search it is also the user
  Duration at{};
  Duration took{};      // by the operation, or by the request since it began
  Operation operation;  // for sent, waits and answered
  Answer answer;        // for answered; for waits, its text says what for
  Incident incident{};

  // For request_ended.
  Outcome outcome{};
  Duration queued{};  // between its planned arrival and its beginning
  int endpoint = -1;  // its named branch

  [[nodiscard]] bool answers_sql() const { return type == Type::answered && operation.kind == Operation::Kind::sql; }
};

// Where a subject tells what happens. Any thread may call it, and may change the event once the call returns.
class History {
 public:
  History() = default;
  virtual ~History() = default;
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  virtual void record(const Event& event) = 0;
  [[nodiscard]] virtual bool keeps_rows() const { return false; }
};

using Events = std::vector<Event>;

constexpr unsigned duplicate_key_error = 1062;
constexpr unsigned row_deadlock_error = 1213;

}  // namespace locktest
