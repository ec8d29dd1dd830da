#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/duration.hpp"
#include "base/locking.hpp"
#include "base/outcome.hpp"
#include "base/pattern.hpp"
#include "scenario/scenario.hpp"

// One strategy of one scenario with its parameters filled in: all that the engine needs to run a request.
namespace locktest {

enum class PoolKind : uint8_t { main, lock };

// Where a request keeps the value of one :name.
using Slot = size_t;

// Slots that the engine fills.
enum EngineSlot : Slot { user_slot, users_slot, insert_id_slot, rows_slot, fence_slot, batch_slot, batch_size_slot };
constexpr std::array<std::string_view, 7> engine_names{"user",  "users", "insert_id", "rows",
                                                       "fence", "batch", "batch_size"};

// A lock name or batch key: pieces[0], the value of slots[0], pieces[1], and so on.
struct NameTemplate {
  Names pieces;
  std::vector<Slot> slots;
  Location where;
};

// Part of an HTTP request or a command, in which each value stays text.
struct TextTemplate : NameTemplate {
  enum class Encoding : uint8_t { plain, url, json_text, json_value };

  std::vector<Encoding> encodings;  // one for each slot
};

struct Step;
using Steps = std::vector<Step>;

struct SqlStep {
  Statement statement;
  Steps if_none;
  Steps if_any;
  std::vector<std::pair<unsigned, Steps>> on_error;
};

// An `if`, whose query gives 1 for `then`, or a `let`, whose query names values.
struct DecisionStep {
  Statement query;
  Steps then;
  Steps otherwise;
};

// An HTTP request, or with no method a command.
struct CallStep {
  struct Capture {
    std::optional<Pattern> pattern;
    std::string pointer;
  };

  Statement site;  // where it was written; its columns are the names that it captures
  std::string method;
  std::vector<TextTemplate> words;  // the path, or the program and its arguments
  std::vector<TextTemplate> headers;
  std::optional<TextTemplate> body;
  std::string content_type;
  std::vector<Capture> captures;
  std::vector<std::pair<unsigned, Steps>> on_code;
  std::vector<std::pair<Pattern, Steps>> on_body;
};

struct SleepStep {
  Duration length{};
};

struct EndStep {
  Outcome outcome{};
};

struct OneOfStep {
  size_t choice = 0;  // which of Program::choices decides
  std::vector<Steps> branches;
  std::vector<int> endpoints;  // for each branch, its place in Program::endpoints, or -1
};

// Within a batch: its first `count` requests get the batch's outcome, and the others `rest`.
struct GrantStep {
  Slot count = 0;
  Outcome rest{};
  Location where;
};

struct ConnectionScope {
  PoolKind pool = PoolKind::main;
  Steps steps;
};

struct TransactionScope {
  bool always_new = false;
  std::optional<Isolation> isolation;
  Steps steps;
};

// What is not set here comes from the command line.
struct LockScope {
  LockKind kind = LockKind::named;
  NameTemplate name;
  std::optional<Duration> timeout;
  Statement site;  // where it was written
  Steps on_timeout;
  bool works_without = false;  // its timeout leads to more steps, so it can fire at any time
  bool release_always = true;
  std::optional<Duration> lease;
  bool renew = true;
  std::optional<Duration> poll;
  Steps steps;
};

struct RetryScope {
  std::vector<Outcome> when{Outcome::conflict, Outcome::deadlock};
  int64_t attempts = 10;
  Duration backoff = std::chrono::milliseconds(5);
  Steps steps;
};

struct BatchScope {
  size_t number = 0;  // two scopes with one key are still two queues
  NameTemplate key;
  size_t size = 100;
  Steps steps;
};

struct Step {
  std::variant<SqlStep, DecisionStep, CallStep, SleepStep, EndStep, OneOfStep, GrantStep, ConnectionScope,
               TransactionScope, LockScope, RetryScope, BatchScope>
      action;
};

struct Variable {
  enum class Shape : uint8_t { uniform, zipf, cycle };

  std::string name;
  Slot slot = 0;
  Shape shape = Shape::uniform;
  int64_t low = 0;
  int64_t high = 0;
  int64_t each = 1;  // users in a row who share one value of a cycle

  [[nodiscard]] int64_t span() const { return high - low + 1; }
};

// What a strategy needs and does, as far as its steps tell.
struct Traits {
  std::array<int, 2> connections{};  // the most that one request holds at once, by PoolKind
  bool uses_default_lock_timeout = false;
  bool uses_redis = false;
  bool decides = false;         // it has an `if` or a `let`
  bool may_commit = false;      // a statement can end the transaction that it runs in
  bool locks_metadata = false;  // it has DDL or LOCK TABLES among its steps
  bool sized_by_users = false;  // the setup names :users
  bool reads_clock = false;
  bool keeps_session_state = false;   // such as a user variable, which the connection's next borrower can see
  bool leaves_locks_in_pool = false;  // a connection can be returned with a named lock on it
};

// A real application, which the strategy's calls go to.
struct Application {
  Location where;
  std::filesystem::path folder;
  std::string start;
  std::string url;
  std::string ready;
  std::vector<std::pair<std::string, NameTemplate>> env;
  std::string database;
  std::string user;
  std::optional<std::string> password;
  int database_port = 0;
  Setup schema;
  Names keep;
  Steps reset;
};

// What an application's `env` can name beside the parameters.
constexpr std::array<std::string_view, 6> environment_names{"port",    "db_host", "db_port",
                                                            "db_name", "db_user", "db_password"};

struct Program {
  std::string scenario;
  std::string description;
  std::string strategy;
  bool flawed = false;

  Fields parameters;
  std::set<std::string> shaping_parameters;  // those that do more than set the length of a sleep
  std::vector<Variable> variables;
  std::vector<std::vector<double>> choices;  // the weights of each one-of
  std::map<std::string, Slot, std::less<>> slots;
  std::vector<OutcomeType> outcomes;  // indexed by Outcome

  std::vector<Setup> setup;
  Names endpoints;
  std::optional<Application> application;
  Steps before;
  Steps steps;
  std::vector<Statement> step_statements;
  std::optional<Statement> observe;
  std::vector<Invariant> invariants;
  Names ignore;
  Traits traits;
  Names hints;  // what is allowed, but probably not meant

  [[nodiscard]] const OutcomeType& type_of(Outcome outcome) const { return outcomes[index_of(outcome)]; }
  [[nodiscard]] bool is_success(Outcome outcome) const { return type_of(outcome).kind == OutcomeKind::success; }

  [[nodiscard]] std::optional<Outcome> find_outcome(std::string_view name) const;

  // Every statement that the scenario wrote: setup, steps and checks.
  void for_each_statement(const std::function<void(const Statement&)>& visit) const;
};

// Throws UsageError for anything wrong that can be known without a server.
Program compile(const Scenario& scenario, const Strategy& strategy, const Fields& parameters);

// Throws the UsageError for a name that a column shares with something else.
[[noreturn]] void fail_ambiguous(const Location& where, std::string_view name);

}  // namespace locktest
