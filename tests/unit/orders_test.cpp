#include "search/orders.hpp"

#include "scenario/catalogue.hpp"
#include "search/comparer.hpp"
#include "search/schedule.hpp"
#include "support/check.hpp"

namespace locktest::test {
namespace {

using search::Orders;

// Users who read (r) a number, write it back one higher (w), and take (l) or give up (u) one lock. Upper case is
// another number.
class FakeExecution : public Execution {
 public:
  explicit FakeExecution(const Names& programs)
      : programs_(programs), positions_(programs.size()), users_(programs.size()) {
    place_all();
  }

  [[nodiscard]] const std::vector<Position>& positions() const override { return positions_; }
  [[nodiscard]] const Events& history() const override { return history_; }
  void time_out() override { FAIL("nobody waits for good"); }

  void step(int user) override {
    auto& [at, seen] = users_[static_cast<size_t>(user)];
    const char letter = programs_[static_cast<size_t>(user)][at++];
    int& number = numbers[std::isupper(letter) != 0 ? 1 : 0];
    Event event{.worker = user, .operation = positions_[static_cast<size_t>(user)].next, .answer = {.count = 1}};
    history_.push_back(event);
    if (std::tolower(letter) == 'r') event.answer.row = {{"n", Value::of(seen = number)}};
    if (std::tolower(letter) == 'w') number = seen + 1;
    if (letter == 'l' || letter == 'u') locked_ = letter == 'l';
    event.type = Event::Type::answered;
    history_.push_back(event);
    place_all();
  }

  std::array<int, 2> numbers{};

 private:
  void place_all() {
    static const Statement statement;
    static const std::map<char, Footprint> footprints{
        {'r', {{0}}}, {'w', {{0}, {0}, {0}}}, {'R', {{1}}}, {'W', {{1}, {1}, {1}}}};
    for (size_t user = 0; user < users_.size(); ++user) {
      const char letter = programs_[user][users_[user].first];
      Position& position = positions_[user] = {};
      if (letter == '\0') {
        position.state = Position::State::done;
      } else if (footprints.contains(letter)) {
        position.next = {.statement = &statement, .footprint = &footprints.at(letter)};
      } else {
        position.next = {.kind = static_cast<Operation::Kind>(letter), .resource = "lock"};
        if (letter == 'l' && locked_) position.state = Position::State::blocked;
      }
    }
  }

  Names programs_;
  std::vector<Position> positions_;
  std::vector<std::pair<size_t, int>> users_;
  Events history_;
  bool locked_ = false;
};

struct Explored {
  std::set<std::array<int, 2>> results;
  int orders = 0;
  bool exhausted = false;
};

Explored explore_fake(const Names& programs, int preemptions, bool prunes = true) {
  Explored explored;
  Orders orders(prunes, [&](const search::Play& play) {
    FakeExecution execution(programs);
    play(execution);
    explored.results.insert(execution.numbers);
    ++explored.orders;
  });
  orders.advance(preemptions);
  explored.exhausted = !orders.next_depth() && orders.gap() == Orders::Gap::none;
  return explored;
}

TEST_CASE("a lost update takes one preemption, and a lock prevents it") {
  CHECK(explore_fake({"rw", "rw"}, 0).results == std::set<std::array<int, 2>>{{2, 0}});
  CHECK_FALSE(explore_fake({"rw", "rw"}, 0).exhausted);
  CHECK(explore_fake({"rw", "rw"}, 1).results.contains({1, 0}));
  const Explored locked = explore_fake({"lrwu", "lrwu", "lrwu"}, 100);
  CHECK(locked.results == std::set<std::array<int, 2>>{{3, 0}});
  CHECK(locked.exhausted);
}

TEST_CASE("without pruning every order is run, and with it those on other data are run once") {
  CHECK(explore_fake({"rwr", "RWR"}, 100, false).orders == 20);
  CHECK(explore_fake({"rwr", "RWR"}, 100).orders == 1);
}

TEST_CASE("at each depth, pruning keeps every result") {
  for (const Names& programs : {Names{"rwRW", "RWrw"}, {"rwrw", "rw", "Rw"}, {"lrWu", "Rlwu", "rW"}}) {
    for (const int preemptions : {0, 1, 2, 100}) {
      CHECK(explore_fake(programs, preemptions).results == explore_fake(programs, preemptions, false).results);
    }
  }
}

TEST_CASE("orders that never repeat leave a gap") {
  int runs = 0;
  Orders orders(true, [&](const search::Play& play) {
    FakeExecution execution({runs++ % 5 == 0 ? "rw" : "ww", "rw"});
    play(execution);
  });
  orders.advance(100);
  CHECK(orders.gap() == Orders::Gap::unrepeatable);
}

Program program_with(const std::string& variables, const std::string& steps) {
  const Scenario scenario =
      parse_scenario("variables: {" + variables + "}\nstrategies: {mine: [" + steps + "]}", "s.yaml");
  return compile(scenario, scenario.strategies[0], {});
}

TEST_CASE("times from the clock may differ by a second, and by less where they show fractions") {
  const Schema schema{.tables = {{.name = "t", .columns = {"at"}}}};
  const auto at = [](const std::string& seconds) {
    return Copies::Changes{{0, {{{Value::of_text("2027-01-01 10:00:" + seconds)}, 1}}}};
  };
  const auto span = std::chrono::milliseconds(100);
  search::Comparer comparer(schema, {});
  comparer.learn(at("01.100"), at("01.150"), span);
  CHECK(comparer.compare(at("01.950"), at("02.040"), span).empty());
  CHECK(comparer.compare(at("01"), at("02"), span).empty());
  CHECK_FALSE(comparer.compare(at("01.100"), at("02.050"), span).empty());
  CHECK_FALSE(comparer.compare(at("01"), at("03"), span).empty());
}

TEST_CASE("cases have equal, different, extreme, neighbouring and crossed values, but none of an unused variable") {
  const Program program =
      program_with("a: {uniform: [1, 900]}, b: {uniform: [1, 900]}, unused: {uniform: [1, 9]}", "DO :a + :b");
  const auto cases = search::CaseMaker(program, 2, 1200, false).fresh_cases({});
  const auto any = [&](const std::function<bool(const std::vector<int64_t>&, const std::vector<int64_t>&)>& matches) {
    return std::any_of(cases.begin(), cases.end(),
                       [&](const auto& each) { return matches(each.draws[0].variables, each.draws[1].variables); });
  };
  CHECK(cases[0].draws[0] == cases[0].draws[1]);
  CHECK(any([](const auto& one, const auto& two) { return one[0] != two[0] && one[1] != two[1]; }));
  CHECK(any([](const auto& one, const auto& two) { return one[0] == 900 && two[0] == 900; }));
  CHECK(any([](const auto& one, const auto& two) { return one[0] + 1 == two[0] && one[1] == two[1]; }));
  CHECK(any([](const auto& one, const auto& two) { return one[0] == two[1] && one[1] == two[0] && one[0] != one[1]; }));
  CHECK_FALSE(any([](const auto& one, const auto& two) { return one[2] != two[2]; }));
}

TEST_CASE("a cycle keeps users apart only if it repeats neither in the run nor in 1200 users") {
  const auto apart = [](int length, int64_t run_size) {
    const Program program = program_with(fmt::format("m: {{cycle: [1, {}]}}", length), "DO :m");
    return search::CaseMaker(program, 2, run_size, false).apart_variables() == 1;
  };
  CHECK(apart(1200, 20));
  CHECK_FALSE(apart(300, 20));
  CHECK_FALSE(apart(1200, 5000));
}

TEST_CASE("a schedule carries its starting state and its fault") {
  const Program program = program_with("m: {uniform: [1, 9]}", "DO :m");
  for (const std::string text :
       {"1bq.2bqr.1r/m=1,2", "1bq.2k/m=3,3/rand-seed=1,1/earlier-requests=699/earlier.m=3/kill-holder=2"}) {
    CHECK(search::to_text(search::parse_schedule(text, program), program) == text);
  }
}

}  // namespace
}  // namespace locktest::test
