#include "search/serial_orders.hpp"

#include <bit>
#include <numeric>
#include <thread>

#include "check/wording.hpp"

namespace locktest::search {
namespace {

using namespace std::chrono_literals;

Duration span_of(const Trace& first, const Trace& second) {
  return std::max(first.ended, second.ended) - std::min(first.began, second.began);
}

// Among those who take part.
int place_of_user(int user, const std::vector<int>& order) {
  return static_cast<int>(std::count_if(order.begin(), order.end(), [&](int other) { return other < user; }));
}

size_t size_of(const std::vector<Difference>& differences) {
  size_t size = 0;
  for (const auto& each : differences) size += 1 + each.extra.size() + each.missing.size();
  return size;
}

// The rows that were taken by SKIP LOCKED or by chance, where any other would have done.
std::multimap<Hash, const Statement*> picks_of(const Events& history) {
  std::multimap<Hash, const Statement*> picks;
  for (const Event& event : history) {
    const Statement* statement = event.operation.statement;
    if (!event.answers_sql() || event.answer.count == 0 || !statement->reads_table()) continue;
    if (statement->skips_locked || (statement->is_random && statement->words.contains("order"))) {
      picks.emplace(mix(event.answer.digest, show_fields(event.answer.row)), statement);
    }
  }
  return picks;
}

int64_t updates_of(const Comparer::Column& column, const Events& history) {
  return std::count_if(history.begin(), history.end(), [&](const Event& event) {
    const Statement* statement = event.operation.statement;
    return event.answers_sql() && event.answer.count > 0 && statement->only_updates &&
           statement->table == lower(column.first) && statement->words.contains(lower(column.second));
  });
}

// How many rows of each table have come, and how many gone.
std::map<std::pair<size_t, bool>, int> extent_of(const Copies::Changes& changes) {
  std::map<std::pair<size_t, bool>, int> extent;
  for (const auto& [table, rows] : changes) {
    for (const auto& [row, count] : rows) extent[{table, count > 0}] += count;
  }
  return extent;
}

std::optional<Diagnosis> doubt_picks(const Events& raced, const Events& serial) {
  const auto usual = picks_of(serial);
  for (const auto& [pick, statement] : picks_of(raced)) {
    if (usual.contains(pick)) continue;
    return Diagnosis{
        cite(*statement) + " may take any row, and took another than in the serial orders, so they cannot judge",
        "write an invariant"};
  }
  return std::nullopt;
}

}  // namespace

std::vector<int> everyone(const Case& of) {
  std::vector<int> users(of.draws.size());
  std::iota(users.begin(), users.end(), 0);
  return users;
}

Case without_fault(Case of) {
  of.fault.reset();
  of.struck_user = 0;
  return of;
}

SerialOrders::Reference SerialOrders::serve(const std::vector<int>& order) {
  if (order.empty()) return {{.began = RealClock::now(), .ended = RealClock::now()}};
  std::vector<int> places = order;
  for (int& user : places) user = place_of_user(user, order);
  return {testbed_.run(*references_of_, in_turn(places), order), testbed_.changes()};
}

void SerialOrders::learn_from_repeat(const std::vector<int>& order, bool with_other_ids) {
  std::vector<Reference>& known = references_.at(order);
  // What is made of an id cannot always be recognised, but it changes with it.
  if (with_other_ids || !testbed_.separates_ids()) {
    TableSet written;
    for (const auto& [table, rows] : known[0].changes) written.insert(table);
    testbed_.skip_an_id_next(std::move(written));
  }
  Reference again = serve(order);
  comparer_.learn(known[0].changes, again.changes, span_of(known[0].trace, again.trace));
  const auto is_the_same = [&](const Reference& each) {
    return each.trace.outcomes == again.trace.outcomes &&
           comparer_.compare(each.changes, again.changes, span_of(each.trace, again.trace)).empty();
  };
  if (std::any_of(known.begin(), known.end(), is_the_same)) return;
  by_chance_ = true;
  known.push_back(std::move(again));
}

const std::vector<SerialOrders::Reference>& SerialOrders::references(const std::vector<int>& order) {
  if (!references_.contains(order)) {
    references_[order].push_back(serve(order));
    if (references_.size() == 1) learn_from_repeat(order);
  }
  return references_.at(order);
}

std::optional<Difference> SerialOrders::compare_outcomes(const Trace& trace, const std::vector<int>& order,
                                                         const Reference& serial) const {
  Difference difference;
  for (size_t i = 0; i < order.size(); ++i) {
    const Outcome outcome = trace.outcomes[static_cast<size_t>(order[i])];
    const Outcome in_turn = serial.trace.outcomes[static_cast<size_t>(place_of_user(order[i], order))];
    if (outcome == in_turn || outcome == Outcome::unknown) continue;
    const auto ending = [&](Outcome each) {
      return fmt::format("user {} ends with {}", order[i] + 1, testbed_.program.type_of(each).name);
    };
    difference.extra.push_back(ending(outcome));
    difference.missing.push_back(ending(in_turn));
  }
  return difference.extra.empty() ? std::nullopt : std::optional(difference);
}

// Those who failed or were refused, or gave way under a success of its own name, as a job that finds another running.
// But one that needs no race to end so, and has committed, must leave its mark: a wrong password is counted.
std::vector<int> SerialOrders::dispensable_users(const Trace& trace, bool ends_as_a_serial_order) const {
  std::vector<bool> committed;
  std::set<Outcome> of_workers{Outcome::success};
  for (const Outcome outcome : trace.outcomes) {
    committed.push_back(course_of(trace.history, static_cast<int>(committed.size()), testbed_.program).committed);
    if (committed.back()) of_workers.insert(outcome);
  }
  std::vector<int> users;
  for (size_t user = 0; user < committed.size(); ++user) {
    const OutcomeKind kind = testbed_.program.type_of(trace.outcomes[user]).kind;
    const bool counts = kind == OutcomeKind::success
                            ? ends_as_a_serial_order || of_workers.contains(trace.outcomes[user])
                            : kind == OutcomeKind::refusal && ends_as_a_serial_order && committed[user];
    if (!counts) users.push_back(static_cast<int>(user));
  }
  return users;
}

// One random value or new id looks like another, so the data does not show that a user's was replaced.
std::optional<Diagnosis> SerialOrders::doubt_overwrites(const Trace& trace, const Copies::Changes& changes,
                                                        const Reference& match) const {
  auto growth = comparer_.renewed_columns(changes, true);  // within one second, a time leaves an old row as it was
  for (const auto& [place, usual_growth] : comparer_.renewed_columns(match.changes)) {
    const auto& [table, column] = place;
    constexpr int64_t telling_bytes = 12;
    if (usual_growth - growth[place] >= std::max(telling_bytes, usual_growth / 3)) {
      return Diagnosis{fmt::format("an order leaves {}.{} shorter than a serial one, and its random values cannot be "
                                   "compared: one user's part may have been lost",
                                   table, column),
                       invariant_or_ignore};
    }
    if (updates_of(place, trace.history) > updates_of(place, match.trace.history)) {
      return Diagnosis{fmt::format("an order sets {}.{} more often than a serial one, and its random values cannot be "
                                   "compared: one user's may have been replaced",
                                   table, column),
                       fmt::format("set it only where it is still unset, {}", invariant_or_ignore)};
    }
  }
  if (const auto column = comparer_.short_total(changes, match.changes);
      column && updates_of(*column, trace.history) > 1) {
    return Diagnosis{fmt::format("an order adds far less to {}.{} than a serial one, and its values cannot be compared "
                                 "exactly: one user's part may have been lost",
                                 column->first, column->second),
                     invariant_or_ignore};
  }
  // Whether that is wrong depends on what the column means: the latest row, or just the one chosen last.
  const auto usually_lagging = comparer_.lagging_columns(match.changes);
  for (const auto& column : comparer_.lagging_columns(changes)) {
    if (updates_of(column, trace.history) < 2 || usually_lagging.contains(column)) continue;
    return Diagnosis{fmt::format("an order leaves {}.{} at the older of two new ids, which a serial one does not",
                                 column.first, column.second),
                     "if it must be the newest, never let it go down; else name it under 'ignore'"};
  }
  return std::nullopt;
}

// A difference may come from the clock, which only a repeat shows, and perhaps only a second later.
SerialOrders::Comparison SerialOrders::compare(const Case& of, const Trace& trace, const Copies::Changes& changes) {
  const Case plain = without_fault(of);
  if (references_of_ != plain) {
    references_.clear();
    tried_other_ids_ = false;
  }
  references_of_ = plain;
  Comparison found = nearest(of, trace, changes);
  if (found.differences.empty()) return found;
  learn_from_repeat(everyone(of), found.ends_alike && !std::exchange(tried_other_ids_, true));
  found = nearest(of, trace, changes);
  for (const Duration age : {0s, 1s}) {
    if (!found.loosely_alike) break;
    std::this_thread::sleep_until(references_.at(*found.loosely_alike)[0].trace.ended + age);
    learn_from_repeat(*found.loosely_alike);
    found = nearest(of, trace, changes);
  }
  return by_chance_ ? draw_lots(of, trace, changes, std::move(found)) : found;
}

SerialOrders::Comparison SerialOrders::draw_lots(const Case& of, const Trace& trace, const Copies::Changes& changes,
                                                 Comparison found) {
  constexpr int most_lots = 24;
  constexpr size_t most_results = 4;  // of one order; with more, many have not been seen
  std::vector<int> order = everyone(of);
  for (int lot = 1; lot <= most_lots && !found.differences.empty(); ++lot) {
    std::next_permutation(order.begin(), order.end());
    if (found.ends_alike && references_.at(order).size() > most_results) {
      return {.doubt = Diagnosis{
                  fmt::format("the requests leave `{}` otherwise each time, so the serial orders cannot judge",
                              found.differences[0].table),
                  invariant_or_ignore}};
    }
    if (lot == most_lots) std::this_thread::sleep_until(references_.at(order)[0].trace.ended + 1s);
    learn_from_repeat(order);
    found = nearest(of, trace, changes);
  }
  return found;
}

bool SerialOrders::hold_against(const Reference& serial, const std::vector<int>& order, const Trace& trace,
                                const Copies::Changes& changes, Comparison& nearest) const {
  const Duration span = span_of(trace, serial.trace);
  std::vector<Difference> found = comparer_.compare(changes, serial.changes, span);
  if (const auto outcomes = compare_outcomes(trace, order, serial)) {
    found.push_back(*outcomes);
  } else if (found.empty()) {
    return true;
  } else {
    nearest.ends_alike = nearest.ends_alike || order.size() == trace.outcomes.size();
    if (!nearest.loosely_alike && comparer_.match_loosely(changes, serial.changes, span)) nearest.loosely_alike = order;
    if (!nearest.doubt && extent_of(changes) == extent_of(serial.changes)) {
      nearest.doubt = doubt_picks(trace.history, serial.trace.history);
    }
  }
  if (nearest.differences.empty() || size_of(found) < size_of(nearest.differences)) nearest.differences = found;
  return false;
}

// With the orders of all the users, and then of those left when dispensable ones are taken out.
SerialOrders::Comparison SerialOrders::nearest(const Case& of, const Trace& trace, const Copies::Changes& changes) {
  Comparison nearest;
  for (unsigned left_out = 0; left_out < 1U << of.draws.size(); ++left_out) {
    const std::vector<int> dispensable = dispensable_users(trace, nearest.ends_alike);
    std::vector<int> order = everyone(of);
    std::erase_if(order, [&](int user) { return (left_out >> user & 1) != 0 && contains(dispensable, user); });
    if (order.size() + static_cast<size_t>(std::popcount(left_out)) != of.draws.size()) continue;
    do {
      for (const Reference& serial : references(order)) {
        if (!hold_against(serial, order, trace, changes, nearest)) continue;
        return {{}, left_out == 0 && !of.fault ? doubt_overwrites(trace, changes, serial) : std::nullopt};
      }
    } while (std::next_permutation(order.begin(), order.end()));
  }
  if (nearest.doubt) nearest.differences.clear();
  return nearest;
}

}  // namespace locktest::search
