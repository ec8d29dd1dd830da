#include "check/anomaly.hpp"

#include <map>
#include <set>

#include "check/wording.hpp"

namespace locktest {
namespace {

using Effect = Statement::Effect;
using Kind = Operation::Kind;

// A statement with its answer, and the locks that its request held.
struct Said {
  const Event* event = nullptr;
  Names locks;

  [[nodiscard]] const Statement& statement() const { return *event->operation.statement; }
  [[nodiscard]] const Answer& answer() const { return event->answer; }
  [[nodiscard]] bool wrote() const {
    return statement().effect == Effect::write && answer().error == 0 && answer().count > 0;
  }
};

using Transcript = std::map<int, std::vector<Said>>;

Transcript transcript_of(const Events& events) {
  Transcript transcript;
  std::map<int, Names> locks;
  for (const auto& event : events) {
    if (event.type != Event::Type::answered) continue;
    const Operation& operation = event.operation;
    Names& held = locks[event.worker];
    if (operation.kind == Kind::lock && event.answer.count == 1) held.push_back(operation.resource);
    if (operation.kind == Kind::unlock) std::erase(held, operation.resource);
    if (operation.kind == Kind::sql) transcript[event.worker].push_back({&event, held});
  }
  return transcript;
}

std::string found(const Said& said, const Said& other) {
  const Answer& answer = said.answer();
  if (answer.error != 0) return "error " + std::to_string(answer.error);
  if (answer.count == 0) return "no row";
  if (answer.count != other.answer().count) {
    return answer.count == 1 ? "one" : counted(static_cast<int64_t>(answer.count), "row");
  }
  Fields differing = answer.row;
  std::erase_if(differing, [&](const auto& field) { return contains(other.answer().row, field); });
  return differing.empty() ? "other rows" : shortened(show_fields(differing));
}

bool is_answered_alike(const Answer& a, const Answer& b) {
  return a.error == b.error && a.count == b.count && a.row == b.row && a.digest == b.digest;
}

class Comparison {
 public:
  Comparison(const Transcript& race, int user, const Said& got, const Said& wanted)
      : race_(race), user_(user), got_(got), wanted_(wanted) {}

  [[nodiscard]] Anomaly explain(const Names& before) const {
    const Statement& statement = got_.statement();
    const std::string place = statement.where.line == 0 ? "" : " at " + statement.where.text();
    const std::string difference = fmt::format(
        "user {}'s {} `{}`{} (\"{}\") found {}; {} it would have found {}", user_ + 1,
        statement.effect == Effect::write ? "write to" : "read of", statement.table, place,
        shortened(got_.event->operation.text), found(got_, wanted_) == "one" ? "a row" : found(got_, wanted_),
        before.empty() ? "going first" : "after user " + join(before, " and user "), found(wanted_, got_));
    Diagnosis diagnosis = name_anomaly();
    const bool is_named = !diagnosis.cause.empty();
    diagnosis.cause += difference;
    return {diagnosis, is_named, place.empty() ? "" : cite(statement)};
  }

 private:
  template <class Predicate>
  [[nodiscard]] const Said* find_write(bool own, Predicate matches) const {
    for (const auto& [user, statements] : race_) {
      for (const Said& said : statements) {
        if ((user == user_) == own && (!own || said.event > got_.event) && said.wrote() && matches(said)) return &said;
      }
    }
    return nullptr;
  }

  [[nodiscard]] bool is_on_table_read(const Said& write) const {
    return got_.statement().words.contains(write.statement().table);
  }

  [[nodiscard]] const Said* rival_under_another_lock() const {
    return find_write(false, [&](const Said& write) {
      return is_on_table_read(write) && !write.locks.empty() && !got_.locks.empty() &&
             std::find_first_of(write.locks.begin(), write.locks.end(), got_.locks.begin(), got_.locks.end()) ==
                 write.locks.end();
    });
  }

  [[nodiscard]] Diagnosis name_anomaly() const {
    if (const Said* rival = rival_under_another_lock()) {
      return {fmt::format("different locks cover the same rows of `{}`, '{}' and '{}': ", got_.statement().table,
                          join(rival->locks), join(got_.locks)),
              "name the lock after all that the check reads, so that users who can clash share it"};
    }
    Diagnosis diagnosis = name_by_writes();
    // Where a lock was held, its misuse is the cause, and has its own remedy.
    if (!got_.locks.empty() || got_.statement().effect != Effect::plain_read) diagnosis.remedy.clear();
    if (got_.statement().effect == Effect::locking_read && !got_.answer().in_transaction) {
      diagnosis.remedy = "outside a transaction that read's lock ends at once: put it in one with the write";
    }
    return diagnosis;
  }

  [[nodiscard]] Diagnosis name_by_writes() const {
    const Said* rival = find_write(false, [&](const Said& write) { return is_on_table_read(write); });
    if (rival == nullptr || got_.statement().effect == Effect::write) return {};
    const auto& own_statements = race_.at(user_);
    const bool has_inserted = std::any_of(own_statements.begin(), own_statements.end(), [&](const Said& said) {
      return said.event < got_.event && said.wrote() && said.statement().inserts && is_on_table_read(said);
    });
    if (has_inserted && rival->statement().inserts && got_.statement().words.contains("max")) {
      return {"another user's row is taken for its own: ", "take the new id from the INSERT's own reply"};
    }
    const auto same_rows = [&](const Said& write) {
      return !write.statement().inserts && is_on_table_read(write) &&
             find_write(false, [&](const Said& other) {
               return other.statement().table == write.statement().table && !other.statement().inserts &&
                      condition_of(other.event->operation.text) == condition_of(write.event->operation.text);
             }) != nullptr;
    };
    if (const Said* own = find_write(true, same_rows)) {
      return {is_relative(*own) ? "check then update: " : "lost update: ",
              "read with FOR UPDATE, in one transaction with the write"};
    }
    const auto inserts = [&](const Said& write) { return write.statement().inserts && is_on_table_read(write); };
    constexpr const char* one_row =
        "start the transaction by locking, with FOR UPDATE, one row that all such users share";
    if (rival->statement().inserts && find_write(true, inserts) != nullptr) return {"check then insert: ", one_row};
    if (find_write(true, [&](const Said& write) { return is_on_table_read(write); }) != nullptr) {
      return {"write skew: ", one_row};
    }
    return {};
  }

  // A write such as n = n - 1 overwrites nothing: only the check before it was out of date.
  static bool is_relative(const Said& write) {
    const Tokens tokens(write.event->operation.text, true);
    for (size_t i = 0; i < tokens.size() && !tokens[i].is("where"); ++i) {
      if (!tokens[i + 1].is("=")) continue;
      for (size_t at = i + 2; at < tokens.size() && !tokens[at].is("where") && !tokens[at + 1].is("="); ++at) {
        if (tokens[at].kind <= Token::Kind::quoted_name && tokens[at].name() == tokens[i].name()) return true;
      }
    }
    return false;
  }

  const Transcript& race_;
  int user_;
  const Said& got_;
  const Said& wanted_;
};

}  // namespace

std::vector<int> commit_order(const Events& events) {
  std::vector<int> order;
  std::set<int> with_sql;
  for (const auto& event : events) {
    const Operation& operation = event.operation;
    const bool takes_effect =
        event.type == Event::Type::answered &&
        (operation.kind == Operation::Kind::commit || operation.kind == Operation::Kind::rollback ||
         (operation.kind == Operation::Kind::sql && operation.statement->effect == Effect::write));
    // A user who only reads has its place at its first statement.
    const bool begins = event.answers_sql() && with_sql.insert(event.worker).second;
    if (takes_effect || begins) std::erase(order, event.worker);
    if (!contains(order, event.worker)) order.push_back(event.worker);
  }
  return order;
}

std::optional<Anomaly> compare_with_serial(const Events& race, const Events& serial) {
  const Transcript raced = transcript_of(race);
  Transcript served = transcript_of(serial);
  // A read that missed another's write explains most, then any read, and then a write.
  std::map<int, Anomaly> by_rank;
  Names before;
  for (const int user : commit_order(serial)) {
    const auto& wanted = served[user];
    const auto got = raced.find(user);
    for (size_t i = 0; got != raced.end() && i < std::min(wanted.size(), got->second.size()); ++i) {
      const Said& said = got->second[i];
      if (&said.statement() != &wanted[i].statement()) break;
      if (!said.statement().reads_table() || is_answered_alike(said.answer(), wanted[i].answer())) continue;
      Anomaly anomaly = Comparison(raced, user, said, wanted[i]).explain(before);
      by_rank.try_emplace(
          (anomaly.is_named ? 0 : 4) + (said.statement().effect == Effect::write ? 2 : 0) + (before.empty() ? 1 : 0),
          std::move(anomaly));
    }
    before.push_back(std::to_string(user + 1));
  }
  return by_rank.empty() ? std::nullopt : std::optional(by_rank.begin()->second);
}

}  // namespace locktest
