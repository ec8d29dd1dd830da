#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "base/hash.hpp"
#include "mysql/connection.hpp"
#include "simulator/waits.hpp"

namespace locktest {

class Pool;

// A place in a pool. Only its borrower touches the connection.
struct Pooled {
  static constexpr int nobody = -1;

  Pool* pool = nullptr;
  std::string label;
  std::unique_ptr<mysql::Connection> connection;  // absent until it is opened, and once it is found dead
  RealClock::time_point returned_at;
  int borrower = nobody;
};

// Hands out connections in HikariCP's order: those that the thread used last, then any idle one, then first come,
// first served. Nothing is reset on return, so a named lock survives it.
class Pool {
 public:
  Pool(Waits& waits, std::string name, int size, const std::string& label_prefix);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  // Null at the deadline.
  Pooled* borrow(int worker, Duration deadline);
  void give_back(int worker, Pooled& pooled);

  // The workers that have its connections, or none if one is idle.
  [[nodiscard]] std::vector<int> blockers() const;
  // Equal for pools that will behave alike.
  [[nodiscard]] Hash digest() const;
  [[nodiscard]] const std::string& name() const { return name_; }
  std::vector<Pooled>& places() { return places_; }

 private:
  struct Borrower {
    Pooled* offered = nullptr;
    std::vector<Pooled*> recent;  // the connections it returned, the last at the back
  };

  Pooled* find_idle(Borrower& borrower);

  Waits& waits_;
  std::string name_;
  std::vector<Pooled> places_;
  std::map<int, Borrower> borrowers_;
  std::deque<int> waiters_;
  int idle_;
  uint64_t handovers_ = 0;
};

}  // namespace locktest
