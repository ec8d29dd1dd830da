#include "search/testbed.hpp"

#include "database/schema_reader.hpp"

namespace locktest::search {
namespace {

// Tells the copies what is written, and follows the course of one request at a time.
class Follower : public History {
 public:
  Follower(Copies& copies, const Program& program) : copies_(copies), program_(program) {}

  void record(const Event& event) override {
    const std::lock_guard guard(mutex_);
    copies_.note(event);
    course_.add(event, program_);
  }

  Course take() {
    const std::lock_guard guard(mutex_);
    return std::exchange(course_, {});
  }

 private:
  Copies& copies_;
  const Program& program_;
  std::mutex mutex_;
  Course course_;
};

}  // namespace

Settings settings_for(Settings settings, const Program& program, int users) {
  settings.users = settings.workers = users;
  settings.instances = std::min(settings.instances, users);
  const auto fillable = [&](PoolKind pool) {
    return std::max(1, settings.workers_per_instance() * program.traits.connections[index_of(pool)]);
  };
  settings.pool_size = std::min(settings.pool_size, fillable(PoolKind::main));
  settings.lock_pool_size = std::min(settings.lock_pool_size, fillable(PoolKind::lock));
  settings.seed = Settings().seed;
  settings.latency = {};
  settings.faults = {.pause = {}};
  settings.real_time = false;
  settings.in_search = true;
  return settings;
}

Testbed::Testbed(Database& its_database, Subject& subject, const Program& its_program, const Settings& its_settings,
                 bool compares)
    : database(its_database),
      program(its_program),
      settings(its_settings),
      subject_(subject),
      compares_(compares),
      separates_ids_(compares) {
  set_up(settings.users);
  starts_[{}] = {take(), Tally::of(program.outcomes)};
}

void Testbed::set_up(int64_t users) {
  subject_.set_up(users);
  for (int64_t number = 1; number <= settings.users; ++number) {
    subject_.introduce({number, draws_for(program, {}, number)}, settings);
  }
  if (copies_) {
    copies_->forget();
  } else {
    footprints_.emplace(read_schema(database.scratch));
    copies_suffice_ = !schema().has_other_state;
    for (const auto& statement : program.step_statements) {
      const Footprint& footprint = footprints_->of(statement);
      reach_.writes.insert(footprint.writes.begin(), footprint.writes.end());
      reach_.is_random |= footprint.is_random;
      for (const auto& name : footprint.long_routines) {
        if (!contains(reach_.long_routines, name)) reach_.long_routines.push_back(name);
      }
      copies_suffice_ = copies_suffice_ && statement.effect != Statement::Effect::definition;
    }
    TableSet tracked = reach_.writes;
    for (size_t i = 0; i < schema().tables.size() && (program.application || program.traits.sized_by_users); ++i) {
      tracked.insert(i);
    }
    copies_.emplace(database.server, schema(), tracked);
  }
  if (separates_ids_) copies_->separate_ids();
}

void Testbed::separate_ids(bool separates) {
  if (separates_ids_) separated_ = starts_.at({}).tables;
  separates_ids_ = separates;
  starts_ = {{{}, {separates ? separated_ : copies_->with_natural_ids(separated_), Tally::of(program.outcomes)}}};
}

Copies::State Testbed::take() {
  Copies::State tables;
  subject_.restore([&](bool unseen_writes) {
    if (unseen_writes) copies_->forget();
    tables = copies_->take();
  });
  return tables;
}

void Testbed::restore(const Copies::State& tables) {
  database.server.settle();
  for (const auto& name : subject_.kept_tables()) {
    if (const Schema::Table* table = schema().find(name)) {
      copies_->keep(static_cast<size_t>(table - schema().tables.data()));
    }
  }
  subject_.restore([&](bool unseen_writes) {
    if (unseen_writes) copies_->forget();
    copies_->restore(tables);
  });
}

Testbed::Start Testbed::serve(const Earlier& earlier, const std::function<bool(const Served&)>& go_on, int64_t done) {
  Start start = starts_.at(earlier.first(done));
  Settings alone = settings;
  alone.users = settings.users + earlier.requests;
  alone.workers = alone.instances = 1;
  alone.row_lock_timeout = std::chrono::seconds(1);  // there is nobody to wait for
  alone.pool_timeout = std::chrono::seconds(1);
  alone.fences_before = start.fences;
  if (sets_up_anew()) {
    set_up(alone.users);
  } else {
    restore(start.tables);
  }
  Follower follower(*copies_, program);
  const auto service = subject_.open(alone, follower, &*footprints_);
  service->start();
  for (int64_t number = settings.users + done + 1; number <= alone.users; ++number) {
    database.check();
    on_request(number - settings.users);
    const User user{number, draws_for(program, earlier, number, number - settings.users - 1)};
    subject_.introduce(user, settings);
    follower.take();
    const Outcome outcome = service->serve(0, user, std::nullopt);
    const Served served{user.draws, outcome, follower.take()};
    start.tally.add(outcome);
    start.worthwhile = served.course.committed && program.type_of(outcome).kind != OutcomeKind::technical;
    if (!go_on(served)) break;
  }
  service->finish();
  start.fences = service->fences();
  return start;
}

void Testbed::serve_in_turn(const Earlier& earlier, const std::function<bool(const Served&)>& go_on) {
  serve(earlier, go_on);
}

const Testbed::Start& Testbed::start_of(const Earlier& earlier) {
  const Earlier key = earlier.requests == 0 ? Earlier() : earlier;
  if (const auto known = starts_.find(key); known != starts_.end()) return known->second;
  int64_t done = sets_up_anew() ? 0 : earlier.requests - 1;
  while (done > 0 && !starts_.contains(earlier.first(done))) --done;
  Start start = serve(
      earlier, [](const Served& /*served*/) { return true; }, done);
  if (copies_suffice_) start.tables = take();
  return starts_[key] = std::move(start);
}

Trace Testbed::run(const Case& of, const Play& play, const std::vector<int>& who) {
  database.check();
  const Start& start = start_of(of.earlier);
  const auto began = RealClock::now();
  if (copies_suffice_) {
    restore(start.tables);
  } else {
    serve(of.earlier, [](const Served& /*served*/) { return true; });
    if (compares_) copies_->take();
  }
  copies_->skip_an_id(std::exchange(skipping_an_id_, {}));
  std::vector<User> users;
  for (size_t i = 0; i < of.draws.size(); ++i) {
    if (who.empty() || contains(who, static_cast<int>(i))) users.push_back({static_cast<int64_t>(i) + 1, of.draws[i]});
  }
  Settings used = settings;
  used.workers = static_cast<int>(users.size());
  used.users = settings.users + of.earlier.requests;
  used.fences_before = start.fences;
  if (of.fault) used.faults.chances[index_of(*of.fault)] = 1;
  used.faults.only_user = of.struck_user + 1;

  const auto execution = subject_.execute(used, users, *footprints_);
  Trace trace{play(*execution),          execution->history(),          {},    start.tally,
              execution->is_irregular(), execution->has_hidden_waits(), began, RealClock::now()};
  for (const auto& position : execution->positions()) trace.tally.add(trace.outcomes.emplace_back(position.outcome));
  for (const auto& event : trace.history) {
    copies_->note(event);
    if (event.type == Event::Type::answered && event.answer.connection_lost && !of.fault) {
      database.check();
      throw EnvironmentError("a connection to the server was lost during the search");
    }
  }
  return trace;
}

}  // namespace locktest::search
