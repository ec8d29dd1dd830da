#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/locking.hpp"
#include "base/text.hpp"
#include "base/value.hpp"
#include "result/activity.hpp"
#include "result/evidence.hpp"
#include "result/histogram.hpp"

// What a command found, as plain data. Every output format is drawn from this.
namespace locktest {

// From best to worst.
enum class Verdict : uint8_t { ok, inconclusive, degraded, violated };
constexpr std::array<std::string_view, 4> verdict_names{"ok", "inconclusive", "degraded", "violated"};
inline std::string name_of(Verdict verdict) { return std::string(verdict_names[index_of(verdict)]); }

// Where a request's time went. Holding a lock overlaps the others, which do not overlap each other.
enum class Phase : uint8_t { pool_wait, lock_wait, sql, commit, sleep, lock_held };
constexpr std::array<std::string_view, 6> phase_names{"pool_wait", "lock_wait", "sql", "commit", "sleep", "lock_held"};
using Phases = std::array<Duration, phase_names.size()>;

struct OutcomeCount {
  OutcomeType type;
  Latency latency;  // with the count
};

// Every outcome that the scenario knows, also those that did not occur.
struct Tally {
  std::vector<OutcomeCount> outcomes;

  static Tally of(const std::vector<OutcomeType>& types);

  void add(Outcome outcome) { ++outcomes[index_of(outcome)].latency.count; }
  // "990 lock_timeout, 4 deadlock", most frequent first.
  [[nodiscard]] std::string list(std::initializer_list<OutcomeKind> kinds) const;
  [[nodiscard]] int64_t count(OutcomeKind kind) const;
  [[nodiscard]] int64_t count(Outcome outcome) const;
  [[nodiscard]] int64_t successes() const { return count(OutcomeKind::success); }
  [[nodiscard]] int64_t failures() const { return count(OutcomeKind::refusal) + count(OutcomeKind::technical); }
  [[nodiscard]] int64_t total() const { return successes() + failures(); }
};

struct InvariantResult {
  enum class Status : uint8_t { held, broken, undecided };

  std::string name;
  Status status = Status::undecided;
  Fields values;
  std::vector<Fields> rows;  // the first of those that a no-rows query gave
  int64_t row_count = 0;
  std::string note;  // why it is undecided
};

// How a table differs from what the nearest serial order leaves in it.
struct Difference {
  std::string table;  // empty where only the outcomes differ
  Names extra;        // rows, for people
  Names missing;
  std::string ignore;  // the entry under 'ignore' that would silence it
};

struct Inspection {
  Fields observed;
  std::vector<InvariantResult> invariants;
  std::vector<Difference> differences;  // where the serial orders judge

  [[nodiscard]] bool any(InvariantResult::Status status) const;
};

struct Diagnosis {
  std::string cause;
  std::string remedy;
  std::optional<Symptom> symptom;  // that it explains
};

// A statement that a race answered otherwise than a serial order does.
struct Anomaly {
  Diagnosis diagnosis;
  bool is_named = false;  // as a lost update, say
  std::string statement;  // as cited; empty if it stands in no file
};

struct TimelineStep {
  int user = 0;  // from 1
  std::string connection;
  std::string action;
  std::string result;
  std::string mark;     // set on the step that let it happen
  bool folded = false;  // it plays no part
};

struct Finding {
  Verdict verdict = Verdict::violated;
  bool serial = false;  // no user cut into another's request
  std::string schedule;
  std::string replay_command;
  std::string start;  // the requests that came before, if any did
  Fields parameters;
  std::vector<Fields> user_values;
  std::vector<TimelineStep> timeline;
  Tally tally;
  Inspection inspection;
  Evidence evidence;
  std::optional<Anomaly> anomaly;  // from the comparison with a serial order; it is among the diagnoses too
  std::vector<Diagnosis> diagnoses;
};

// What a search covered and found.
struct Exploration {
  int users = 0;
  Fields parameters;      // those that the scenario's 'explore' changed
  int64_t schedules = 0;  // the orders that were run; the others could only repeat them
  int64_t cases = 0;
  int64_t planned_cases = 0;   // before any edge is sought
  int depth = -1;              // every order with at most this many preemptions was covered
  int64_t locks_in_a_row = 0;  // as in Evidence, for a real application
  bool exhausted = false;
  bool replayed = false;
  std::string interrupted;         // why it was cut short, if it was
  std::optional<Diagnosis> doubt;  // why finding nothing shows nothing, and the way out
  Names notes;                     // what was left out
  Names unreached;                 // outcomes, branches and writes
  Names long_routines;
  Inspection inspection;  // of the first order, or of one that left an invariant undecided
  std::optional<Finding> finding;
  std::vector<Finding> others;   // violations in other tables
  std::vector<Finding> samples;  // single requests, to be read
};

struct Arrivals {
  double planned_rate = 0;
  double achieved_rate = 0;
  bool kept = true;
  Latency queue_wait;
};

struct EndpointFigures {
  std::string name;
  Tally tally;
  Latency latency;
};

struct StatementFigures {
  std::string text;
  std::string where;
  int64_t count = 0;
  double seconds = 0;       // in all its executions, waits included
  double held_seconds = 0;  // for which its locks kept others out afterwards
  bool takes_row_locks = false;
};

// What one row or lock allows, since it has one holder at a time.
struct Ceiling {
  std::string what;
  bool is_row = false;
  std::string taken_by;
  double held_ms = 0;
  double share = 0;  // of the requests, those that take it
  double per_second = 0;
};

struct Load {
  double wall_seconds = 0;
  double skipped_seconds = 0;
  int64_t most_concurrent = 0;
  Latency latency;
  Phases phases{};  // summed over the requests
  Activity activity;
  std::optional<Arrivals> arrivals;
  std::vector<EndpointFigures> endpoints;
  std::vector<StatementFigures> statements;  // the costliest first
  std::optional<Ceiling> ceiling;
  std::vector<Fault> faults;  // those that were asked for

  [[nodiscard]] double per_second(int64_t count) const {
    return wall_seconds > 0 ? static_cast<double>(count) / wall_seconds : 0;
  }
};

struct Gate {
  std::string text;
  bool passed = false;
  std::string actual;
  std::string metric;  // of a threshold on the whole run, for charts to draw its limit
  double limit = 0;
};

struct Run {
  std::string scenario;
  std::string description;
  std::string strategy;
  bool flawed = false;
  size_t point = 0;  // the repeats of one setting share it
  int repeat = 1;
  Fields settings;
  Fields parameters;
  Fields varied;
  std::string isolation;  // empty where a real application chooses its own

  Verdict verdict = Verdict::inconclusive;
  std::string reason;
  std::string cut_short;  // why the run is partial, if it is
  Tally tally;
  Inspection inspection;
  Evidence evidence;
  std::vector<Diagnosis> diagnoses;
  std::optional<Load> load;  // absent for the explore command
  std::shared_ptr<const Exploration> exploration;
  std::vector<Gate> gates;
  bool expected = false;  // an --expect names its verdict

  [[nodiscard]] const Finding* finding() const {
    return exploration && exploration->finding ? &*exploration->finding : nullptr;
  }
  [[nodiscard]] bool missed_a_gate() const;
  // Why it cannot be recommended. Empty if it is ok, meets its gates and keeps its rate.
  [[nodiscard]] std::string shortfall() const;

  // "pessimistic", or "pessimistic workers=8" in a sweep.
  [[nodiscard]] std::string label() const;
};

enum class Command : uint8_t { run, compare, sweep, explore };
constexpr std::array<std::string_view, 4> command_names{"run", "compare", "sweep", "explore"};

struct ServerDescription {
  std::string flavor;
  std::string version;
  std::string address;  // "throw-away" for our own
  std::string isolation;
  bool tls = false;
  std::string kept_database;
};

// The last value of an option or parameter that passes.
struct Sizing {
  std::string name;
  std::optional<int64_t> value;
  std::string explanation;
};

struct Report {
  Command command = Command::run;
  ServerDescription server;
  Names axes;
  std::vector<Run> runs;
  std::vector<std::pair<std::string, std::string>> unavailable;  // strategy and reason
  std::optional<Sizing> sizing;
  size_t planned_runs = 0;
  std::string cut_short;  // why runs are missing or partial, if they are
};

}  // namespace locktest
