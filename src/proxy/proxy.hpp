#pragma once

#include <functional>
#include <memory>

#include "base/duration.hpp"
#include "proxy/conversation.hpp"

namespace locktest::proxy {

constexpr size_t message_limit_mb = 128;  // of a command, and of a whole reply

// One connection of the application. Its calls are for the proxy's thread.
class Link {
 public:
  Link() = default;
  virtual ~Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  // Pass the held command on to the server, and the held reply on to the application.
  virtual void release(Duration delay) = 0;
  virtual void deliver(Duration delay) = 0;
  virtual void close() = 0;
  // Runs a statement of our own behind the application's back, unless one of its own is under way.
  virtual void inject(std::string_view sql, std::function<void()> done) = 0;

  Conversation conversation;
  int entrance = 0;  // which of the proxy's ports it came through
};

// Is called on the proxy's thread. A command stays held until it is released, and its reply until it is delivered.
class Listener {
 public:
  Listener() = default;
  virtual ~Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  virtual void opened(const std::shared_ptr<Link>& link) = 0;
  virtual void commanded(Link& link, Command command) = 0;
  // Also once a login has ended.
  virtual void answered(Link& link) = 0;
  // `fault` is empty unless the proxy could not follow the connection.
  virtual void closed(Link& link, const std::string& fault) = 0;
};

// Relays MySQL's protocol from loopback ports to a server's socket, one command at a time on each connection.
class Proxy {
 public:
  Proxy(std::string server_socket, Listener& listener);
  ~Proxy();
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;

  // With 0, on any free port, which it returns. Throws EnvironmentError.
  int listen(int port, int entrance);

  // Runs it on the proxy's thread.
  void post(std::function<void()> job);

  // The listener is called no more. It must let go of its links before the proxy is destroyed.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

int free_port();
bool accepts_connections(int port);

}  // namespace locktest::proxy
