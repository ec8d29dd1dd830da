#pragma once

#include "database/copies.hpp"
#include "database/database.hpp"
#include "search/cases.hpp"
#include "search/goals.hpp"
#include "search/orders.hpp"
#include "subject/subject.hpp"

namespace locktest::search {

// What one execution did.
struct Trace {
  Steps steps;
  Events history;
  std::vector<Outcome> outcomes;
  Tally tally;  // with the earlier requests
  bool irregular = false;
  bool hidden_waits = false;
  RealClock::time_point began;
  RealClock::time_point ended;
};

// The settings of a few users with a thread each, free of the conditions of a load run. The pools are no larger than
// those users can fill, so settings that give equal results here search alike.
Settings settings_for(Settings settings, const Program& program, int users);

// Starts each execution from its case's starting state.
class Testbed {
 public:
  // Runs the scenario's setup. It `compares` if the serial orders are to judge.
  Testbed(Database& its_database, Subject& subject, const Program& its_program, const Settings& its_settings,
          bool compares);

  // Where orders are compared, each table's new ids come from a range of its own, unless this says otherwise.
  void separate_ids(bool separates);
  [[nodiscard]] bool separates_ids() const { return separates_ids_; }
  [[nodiscard]] Names background_tables() const { return subject_.background_tables(); }
  void skip_an_id_next(TableSet tables) { skipping_an_id_ = std::move(tables); }

  // Only the users in `who` take part, or with none all do.
  Trace run(const Case& of, const Play& play, const std::vector<int>& who = {});

  // What the last run changed.
  Copies::Changes changes() { return copies_->changes(); }

  struct Served {
    Draws draws;
    Outcome outcome{};
    Course course;
  };

  // Serves the requests one after another from the fresh setup, for as long as `go_on` says so.
  void serve_in_turn(const Earlier& earlier, const std::function<bool(const Served&)>& go_on);

  void restore_fresh_setup() { serve({}, {}); }

  // Whether these requests all ran without a technical failure, and the last of them changed something.
  bool is_worth_starting_from(const Earlier& earlier) { return start_of(earlier).worthwhile; }

  void become_exact() { copies_->become_exact(); }
  [[nodiscard]] const Schema& schema() const { return footprints_->schema(); }
  Footprints& footprints() { return *footprints_; }
  // Of the strategy's statements, taken together.
  [[nodiscard]] const Footprint& reach() const { return reach_; }

  Database& database;
  const Program& program;
  const Settings settings;
  std::function<void(int64_t)> on_request = [](int64_t /*place*/) {};  // of those that make a starting state

 private:
  struct Start {
    Copies::State tables;
    Tally tally;
    int64_t fences = 0;
    bool worthwhile = true;
  };

  void set_up(int64_t users);
  Copies::State take();
  void restore(const Copies::State& tables);
  // The first `done` requests are skipped, by starting from their known state.
  Start serve(const Earlier& earlier, const std::function<bool(const Served&)>& go_on, int64_t done = 0);
  [[nodiscard]] bool sets_up_anew() const { return !copies_suffice_ || program.traits.sized_by_users; }
  const Start& start_of(const Earlier& earlier);

  Subject& subject_;
  bool compares_;
  bool separates_ids_;
  TableSet skipping_an_id_;
  Copies::State separated_;
  std::optional<Footprints> footprints_;
  std::optional<Copies> copies_;
  Footprint reach_;
  bool copies_suffice_ = true;  // else the setup runs again for each execution
  std::map<Earlier, Start> starts_;
};

}  // namespace locktest::search
