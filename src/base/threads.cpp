#include "base/threads.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "base/error.hpp"

namespace locktest {

// Not asio::thread_pool, whose constructor hangs or aborts when it cannot start every thread.
struct Threads::State {
  boost::asio::io_context jobs;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> open = boost::asio::make_work_guard(jobs);
  std::vector<std::thread> threads;
  std::function<void()> abort;
  std::mutex mutex;
  std::condition_variable finished;
  int running = 0;
  bool failed = false;
  std::exception_ptr error;

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    open.reset();
    for (auto& thread : threads) thread.join();
  }

  void fail(const std::exception_ptr& cause) {
    std::unique_lock guard(mutex);
    if (std::exchange(failed, true)) return;
    error = cause;
    guard.unlock();
    abort();
  }
};

Threads::Threads(int threads, std::function<void()> abort) : state_(std::make_unique<State>()) {
  state_->abort = std::move(abort);
  try {
    for (int i = 0; i < threads; ++i) state_->threads.emplace_back([&jobs = state_->jobs] { jobs.run(); });
  } catch (const std::system_error& error) {
    throw EnvironmentError("could start only {} of {} threads: {}; see ulimit -u", state_->threads.size(), threads,
                           error.what());
  }
}

Threads::~Threads() {
  if (!wait_for({})) state_->abort();
}

void Threads::start(std::function<void()> job) {
  State& state = *state_;
  const std::lock_guard guard(state.mutex);
  ++state.running;
  boost::asio::post(state.jobs, [&state, job = std::move(job)] {
    try {
      job();
    } catch (const Interrupted&) {
      state.fail(nullptr);
    } catch (...) {
      state.fail(std::current_exception());
    }
    const std::lock_guard done(state.mutex);
    if (--state.running == 0) state.finished.notify_all();
  });
}

bool Threads::wait_for(Duration timeout) {
  std::unique_lock guard(state_->mutex);
  return state_->finished.wait_for(guard, timeout, [this] { return state_->running == 0; });
}

void Threads::rethrow() const {
  const std::lock_guard guard(state_->mutex);
  if (state_->error) std::rethrow_exception(state_->error);
}

}  // namespace locktest
