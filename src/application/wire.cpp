#include "application/wire.hpp"

#include <future>

namespace locktest::application {
namespace {

using Effect = Statement::Effect;
using Kind = Operation::Kind;

constexpr size_t most_shapes = 50'000;
constexpr auto job_patience = std::chrono::seconds(2);

std::optional<Isolation> isolation_in(const std::string& sql) {
  std::string words = lower(sql);
  std::replace(words.begin(), words.end(), ' ', '-');
  for (size_t i = 0; i < isolation_names.size(); ++i) {
    if (words.find(isolation_names[i]) != std::string::npos) return static_cast<Isolation>(i);
  }
  return std::nullopt;
}

std::string first_string(const std::string& sql) {
  for (const Token& token : Tokens(sql, true)) {
    if (token.kind == Token::Kind::string) return token.name();
  }
  return "lock";
}

// Absent for housekeeping, which no other user can notice.
std::optional<Kind> kind_of(const Statement& statement, bool in_transaction) {
  switch (statement.effect) {
    case Effect::session:
      return std::nullopt;
    case Effect::begin:
      return in_transaction && !statement.words.contains("autocommit") ? std::optional(Kind::commit) : std::nullopt;
    case Effect::commit:
      return in_transaction ? std::optional(Kind::commit) : std::nullopt;
    case Effect::rollback:
      return in_transaction ? std::optional(Kind::rollback) : std::nullopt;
    case Effect::get_lock:
      return Kind::lock;
    case Effect::release_lock:
      return Kind::unlock;
    default:
      return statement.effect == Effect::plain_read && !statement.reads_table() ? std::nullopt
                                                                                : std::optional(Kind::sql);
  }
}

}  // namespace

Wire::Wire(const std::string& server_socket, Isolation default_isolation, bool lowers_lock_names)
    : default_isolation_(default_isolation), lowers_lock_names_(lowers_lock_names), proxy_(server_socket, *this) {}

Wire::~Wire() {
  proxy_.stop();
  lines_.clear();
}

void Wire::call(const std::function<void()>& job) {
  std::promise<void> done;
  post([&] {
    job();
    done.set_value();
  });
  done.get_future().wait();
}

void Wire::set_tap(Tap* tap) {
  call([&] {
    tap_ = tap;
    std::vector<std::shared_ptr<Line>> held;
    for (const auto& [link, line] : lines_) {
      line->owner = Line::nobody;
      if (std::exchange(line->tapped, false)) held.push_back(line);
    }
    for (const auto& line : held) line->link->close();  // the run was cut short in the middle of it
  });
}

void Wire::learn_background(bool on) {
  call([&] { learning_ = on; });
}

void Wire::clean_lines() {
  for (const bool locks : {false, true}) {
    std::deque<std::promise<void>> done;
    call([&] {
      for (const auto& [link, line] : decltype(lines_)(lines_)) {
        if (line->in_background ||
            !(locks ? std::exchange(line->named_locks, 0) > 0 : link->conversation.in_transaction())) {
          continue;
        }
        line->link->inject(locks ? "DO RELEASE_ALL_LOCKS()" : "ROLLBACK",
                           [&promise = done.emplace_back()] { promise.set_value(); });
      }
    });
    for (auto& each : done) each.get_future().wait();
  }
}

void Wire::without_jobs(const std::function<void()>& work) {
  call([&] { waiting_jobs_.emplace(); });
  const std::shared_ptr<void> afterwards(nullptr, [&](void* /*nothing*/) {
    call([&] {
      const auto waiting = std::exchange(waiting_jobs_, std::nullopt);
      for (const auto& line : *waiting) line->link->release({});
    });
  });
  const auto is_at_work = [&](const auto& entry) {
    const std::shared_ptr<Line>& line = entry.second;
    return line->in_background && (line->busy || line->holds_anything()) && !contains(*waiting_jobs_, line);
  };
  const auto deadline = RealClock::now() + job_patience;
  for (bool at_work = true; at_work && RealClock::now() < deadline;) {
    call([&] { at_work = std::any_of(lines_.begin(), lines_.end(), is_at_work); });
    if (at_work) std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  work();
}

Names Wire::background_tables() const {
  const std::lock_guard guard(mutex_);
  return {background_tables_.begin(), background_tables_.end()};
}

RealClock::time_point Wire::quiet_since() const { return housekeeping_ > 0 ? RealClock::now() : last_traffic_.load(); }

void Wire::check() const {
  const std::lock_guard guard(mutex_);
  if (!fault_.empty()) throw EnvironmentError("the proxy could not follow the application: {}", fault_);
}

void Wire::note_traffic(const Line& line, int housekeeping) {
  if (!line.tapped && !line.in_background) housekeeping_ += housekeeping;
  if (!line.in_background) last_traffic_ = RealClock::now();
}

void Wire::opened(const std::shared_ptr<proxy::Link>& link) {
  connected_ = true;
  note_traffic(*(lines_[link.get()] = std::make_shared<Line>(Line{.link = link, .isolation = default_isolation_})), 1);
}

const Statement& Wire::statement_of(const std::string& sql) {
  std::string shape = shape_of(sql);
  // What SET means can lie in its values.
  constexpr size_t short_set = 200;
  if (sql.size() < short_set && Token{Token::Kind::word, std::string_view(shape).substr(0, 4)}.is("set ")) shape = sql;
  if (const auto known = statements_.find(shape); known != statements_.end()) return known->second;
  if (statements_.size() >= most_shapes) {
    return statements_.try_emplace("", Statement{.text = "(another statement)"}).first->second;
  }
  Statement statement = classified(sql);
  statement.text = shape;
  statement.placeholders.clear();
  return statements_.emplace(std::move(shape), std::move(statement)).first->second;
}

// False for housekeeping.
bool Wire::describe(Line& line, std::string sql) {
  const Statement& statement = statement_of(sql);
  const proxy::Conversation& conversation = line.link->conversation;
  if (const auto isolation = statement.sets_isolation ? isolation_in(sql) : std::nullopt) {
    if (statement.words.contains("session") || !statement.words.contains("level")) {
      line.isolation = *isolation;
    } else {
      line.next_isolation = isolation;
    }
  }
  const auto kind = kind_of(statement, conversation.in_transaction());
  if (!kind) return false;
  Operation& operation =
      line.event.operation = {.kind = *kind,
                              .text = std::move(sql),
                              .statement = &statement,
                              .connection = conversation.id(),
                              .transaction = conversation.in_transaction() || !conversation.autocommits() ? 1 : 0,
                              .isolation = line.next_isolation.value_or(line.isolation)};
  if (kind == Kind::lock || kind == Kind::unlock) {
    operation.resource = lowers_lock_names_ ? lower(first_string(operation.text)) : first_string(operation.text);
  }
  return true;
}

bool Wire::is_background(Line& line) {
  const Statement* statement = line.event.operation.statement;
  const bool continues = line.in_background && line.link->conversation.in_transaction();
  if (learning_ || continues) {
    if (line.event.operation.kind == Kind::sql) background_.insert(statement);
  }
  return learning_ || continues || (line.owner == Line::nobody && background_.contains(statement));
}

void Wire::commanded(proxy::Link& link, proxy::Command command) {
  const std::shared_ptr<Line> line = lines_.at(&link);
  if (command.resets) std::tie(line->named_locks, line->isolation) = std::pair(0, default_isolation_);
  link.conversation.keeps_rows = tap_ != nullptr && tap_->keeps_rows;
  line->is_step = !command.sql.empty() && describe(*line, std::move(command.sql));
  const bool was_at_work = line->in_background && line->holds_anything();
  line->in_background =
      line->is_step ? is_background(*line) : line->in_background && link.conversation.in_transaction();
  line->busy = command.has_reply;
  if (waiting_jobs_ && line->in_background && !was_at_work) return waiting_jobs_->push_back(line);
  Operation& operation = line->event.operation;
  if (line->is_step && !line->in_background && tap_ != nullptr) {
    if (tap_->footprints != nullptr && operation.kind == Kind::sql) {
      operation.footprint = &tap_->footprints->of(*operation.statement);
    }
    line->tapped = true;
    if (tap_->sent(line)) return note_traffic(*line, 0);
    line->tapped = false;
  }
  if (line->is_step && !line->in_background && operation.kind == Kind::sql &&
      operation.statement->effect >= Effect::write) {
    stray_writes_ = true;
  }
  note_traffic(*line, line->busy ? 1 : 0);
  link.release(tap_ != nullptr ? tap_->one_way : Duration());
}

void Wire::answered(proxy::Link& link) {
  const std::shared_ptr<Line> line = lines_.at(&link);
  note_traffic(*line, std::exchange(line->busy, false) ? -1 : 0);
  if (std::exchange(line->is_step, false)) {
    const proxy::Reply& reply = link.conversation.reply();
    const Operation& operation = line->event.operation;
    Answer& answer = line->event.answer = {
        reply.error, reply.count,   reply.insert_id, reply.has_rows, link.conversation.in_transaction(),
        false,       reply.message, reply.row,       reply.digest};
    if ((operation.kind == Kind::lock || operation.kind == Kind::unlock) && reply.error == 0) {
      answer.text = reply.row.empty() ? "1" : reply.row[0].second.shown();
      answer.count = answer.text == "1" ? 1 : 0;
      line->named_locks =
          std::max(0, line->named_locks + (operation.kind == Kind::lock ? 1 : -1) * static_cast<int>(answer.count));
    }
    if (line->in_background && operation.statement->effect == Effect::write && reply.count > 0) {
      const std::lock_guard guard(mutex_);
      background_tables_.insert(operation.statement->table);
    }
    line->wrote = line->wrote || operation.statement->effect == Effect::write;
    if (!answer.in_transaction) line->next_isolation.reset();
  }
  if (line->tapped) {
    tap_->answered(line);
  } else {
    link.deliver(tap_ != nullptr ? tap_->one_way : Duration());
  }
}

void Wire::closed(proxy::Link& link, const std::string& fault) {
  const std::shared_ptr<Line> line = lines_.extract(&link).mapped();
  note_traffic(*line, line->busy ? -1 : 0);
  if (tap_ != nullptr) tap_->closed(line);
  const std::lock_guard guard(mutex_);
  if (fault_.empty()) fault_ = fault;
}

}  // namespace locktest::application
