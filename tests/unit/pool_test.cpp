#include "simulator/pool.hpp"

#include <thread>

#include "simulator/timekeeper.hpp"
#include "support/command.hpp"

namespace locktest::test {
namespace {

using namespace std::chrono_literals;

bool is_parked(Waits& waits, int worker) {
  const Waits::Guard guard = waits.lock();
  return waits.slot(worker).kind != Waits::Kind::none;
}

TEST_CASE("a thread gets back the connection it used last, and otherwise the first idle one") {
  Waits waits(3);
  waits.clock.start();
  Pool pool(waits, "main", 3, "c");
  Pooled* first = pool.borrow(0, forever);
  Pooled* second = pool.borrow(1, forever);
  pool.give_back(0, *first);
  pool.give_back(1, *second);
  CHECK(pool.borrow(1, forever)->label == "c2");
  CHECK(pool.borrow(2, forever)->label == "c1");
  CHECK(pool.borrow(0, forever)->label == "c3");
}

TEST_CASE("a borrow ends at its deadline, and waiters are served in the order they came") {
  Waits waits(4);
  waits.clock.start();
  Pool pool(waits, "main", 1, "c");
  Pooled* only = pool.borrow(0, forever);
  const Duration deadline = waits.clock.now() + 20ms;
  CHECK(pool.borrow(1, deadline) == nullptr);
  CHECK(waits.clock.now() >= deadline);

  std::vector<int> served;
  std::vector<std::thread> threads;
  for (int i = 1; i <= 3; ++i) {
    threads.emplace_back([&, i] {
      Pooled* pooled = pool.borrow(i, forever);
      served.push_back(i);
      pool.give_back(i, *pooled);
    });
    eventually([&] { return is_parked(waits, i); });
  }
  pool.give_back(0, *only);
  for (auto& thread : threads) thread.join();
  CHECK(served == std::vector{1, 2, 3});
}

TEST_CASE("no connection ever has two borrowers") {
  Waits waits(16);
  waits.clock.start();
  Pool pool(waits, "main", 3, "c");
  std::array<std::atomic<int>, 3> borrowers{};
  std::atomic<int> clashes = 0;
  std::vector<std::thread> threads;
  for (int worker = 0; worker < waits.workers(); ++worker) {
    threads.emplace_back([&, worker] {
      for (int i = 0; i < 1000; ++i) {
        Pooled* pooled = pool.borrow(worker, forever);
        auto& count = borrowers.at(static_cast<size_t>(pooled - pool.places().data()));
        if (++count > 1) ++clashes;
        std::this_thread::yield();
        --count;
        pool.give_back(worker, *pooled);
      }
    });
  }
  for (auto& thread : threads) thread.join();
  CHECK(clashes == 0);
}

TEST_CASE("the clock skips to a deadline only once nobody can move") {
  Waits waits(2);
  waits.clock.start();
  Pool pool(waits, "main", 1, "c");
  pool.borrow(0, forever);
  const LockTable locks(waits);
  Timekeeper keeper(waits, locks);
  std::thread timekeeper([&] { keeper.run([](uint64_t) {}); });
  std::thread waiter([&] { CHECK(pool.borrow(1, 1h) == nullptr); });
  eventually([&] { return is_parked(waits, 1); });
  waits.sleep_until(0, waits.clock.now() + 50ms);
  CHECK(waits.clock.skipped() == Duration::zero());
  waits.retire();
  waiter.join();
  CHECK(waits.clock.now() >= 1h);
  CHECK(waits.clock.skipped() < 1h);
  waits.abort();
  timekeeper.join();
}

}  // namespace
}  // namespace locktest::test
