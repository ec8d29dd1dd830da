#include "proxy/proxy.hpp"

#include <fcntl.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <list>
#include <thread>
#include <utility>

#include "base/error.hpp"

namespace locktest::proxy {
namespace {

namespace asio = boost::asio;
using Error = boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Tcp = asio::ip::tcp;
using Local = asio::local::stream_protocol;

Tcp::endpoint loopback(int port) { return {asio::ip::address_v4::loopback(), static_cast<uint16_t>(port)}; }

// One end of a session.
template <class Protocol>
struct Side {
  asio::basic_stream_socket<Protocol, Executor> socket;
  std::array<char, 8192> block{};
  std::string received;
  std::string sending;
  std::string queued;
};

class Session : public Link, public std::enable_shared_from_this<Session> {
 public:
  Session(asio::basic_stream_socket<Tcp, Executor> client, Listener& listener)
      : client_{std::move(client)},
        server_{asio::basic_stream_socket<Local, Executor>(client_.socket.get_executor())},
        timer_(client_.socket.get_executor()),
        listener_(listener) {}

  void start(const std::string& server_socket) {
    Error error;
    client_.socket.set_option(Tcp::no_delay(true), error);
    server_.socket.connect(server_socket, error);
    if (error) return;
    client_.socket.non_blocking(true, error);
    server_.socket.non_blocking(true, error);
    for (const int descriptor : {client_.socket.native_handle(), server_.socket.native_handle()}) {
      fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
    listener_.opened(shared_from_this());
    read(client_, &Session::take_commands);
    read(server_, &Session::take_replies);
  }

  void release(Duration delay) override {
    after(delay, [this] {
      send(server_, client_.received, std::exchange(held_, 0));
      if (std::exchange(has_reply_, true)) return;
      busy_ = false;
      take_commands();
    });
  }

  void deliver(Duration delay) override {
    after(delay, [this] {
      send(client_, server_.received, std::exchange(followed_, 0));
      busy_ = false;
      take_commands();
    });
  }

  void close() override { end(""); }

  void inject(std::string_view sql, std::function<void()> done) override {
    if (busy_ || closed_ || conversation.is_logging_in()) return done();
    std::string packet = packet_of(conversation.query_payload(sql));
    conversation.from_client(first_message(packet).payload);
    busy_ = true;
    injected_ = std::move(done);
    send(server_, packet, packet.size());
  }

 private:
  template <class Job>
  void after(Duration delay, Job job) {
    if (delay == Duration::zero()) return guarded(job);
    timer_.expires_after(delay);
    timer_.async_wait([this, self = shared_from_this(), job](Error /*error*/) { guarded(job); });
  }

  template <class Job>
  void guarded(Job job) try {
    if (!closed_) job();
  } catch (const ProtocolError& error) {
    end(error.what());
  }

  template <class Protocol>
  void read(Side<Protocol>& side, void (Session::*take)()) {
    side.socket.async_read_some(
        asio::buffer(side.block), [this, self = shared_from_this(), &side, take](Error error, size_t size) {
          if (error) return end("");
          side.received.append(side.block.data(), size);
          if (side.received.size() > message_limit_mb << 20) {
            return end(fmt::format("a statement or its reply is past the limit of {} MB", message_limit_mb));
          }
          guarded([&] { (this->*take)(); });
          if (!closed_) read(side, take);
        });
  }

  // Moves the first bytes of `from` to that side. Nearly always the socket takes them at once.
  template <class Protocol>
  void send(Side<Protocol>& side, std::string& from, size_t length) {
    Error error;
    const size_t written = side.sending.empty() ? side.socket.write_some(asio::buffer(from, length), error) : 0;
    side.queued.append(from, written, length - written);
    from.erase(0, length);
    if (side.sending.empty()) flush(side);
  }

  template <class Protocol>
  void flush(Side<Protocol>& side) {
    side.sending = std::exchange(side.queued, {});
    if (side.sending.empty()) return;
    asio::async_write(
        side.socket, asio::buffer(side.sending),
        [this, self = shared_from_this(), &side](Error error, size_t /*size*/) { error ? end("") : flush(side); });
  }

  void take_commands() {
    // A client may send its first commands before its login has been answered.
    while (!closed_ && held_ == 0 && (conversation.is_logging_in() ? awaits_client_ : !busy_)) {
      const Message message = first_message(client_.received);
      if (message.length == 0) return;
      const bool answers_server = conversation.is_logging_in();
      if (answers_server && client_.received[3] == 0) return;  // its number shows a command
      auto command = conversation.from_client(message.payload);
      awaits_client_ = false;
      if (!command) {
        send(server_, client_.received, message.length);
        continue;
      }
      busy_ = true;
      held_ = message.length;
      has_reply_ = command->has_reply;
      return listener_.commanded(*this, std::move(*command));
    }
  }

  void take_replies() {
    while (!closed_) {
      const Message message = first_message(std::string_view(server_.received).substr(followed_));
      if (message.length == 0) return;
      if (conversation.id() == 0) Conversation::mask_greeting(server_.received.data() + 4, message.payload.size());
      const bool logs_in = conversation.is_logging_in();
      followed_ += message.length;
      if (!conversation.from_server(message.payload)) {
        if (!logs_in) continue;
        send(client_, server_.received, std::exchange(followed_, 0));
        awaits_client_ = true;
        take_commands();
      } else if (injected_) {
        server_.received.erase(0, std::exchange(followed_, 0));
        busy_ = false;
        std::exchange(injected_, nullptr)();
        take_commands();
      } else {
        busy_ = true;
        listener_.answered(*this);
      }
    }
  }

  void end(const std::string& fault) {
    if (std::exchange(closed_, true)) return;
    const auto self = shared_from_this();
    Error ignored;
    client_.socket.shutdown(asio::socket_base::shutdown_both, ignored);
    server_.socket.shutdown(asio::socket_base::shutdown_both, ignored);
    client_.socket.close(ignored);
    server_.socket.close(ignored);
    timer_.cancel();
    if (injected_) injected_();
    listener_.closed(*this, fault);
  }

  Side<Tcp> client_;
  Side<Local> server_;
  asio::basic_waitable_timer<RealClock, asio::wait_traits<RealClock>, Executor> timer_;
  Listener& listener_;
  size_t held_ = 0;      // the length of the command that has not been released
  size_t followed_ = 0;  // of the reply so far
  bool busy_ = false;
  bool has_reply_ = true;
  bool awaits_client_ = false;  // during a login
  bool closed_ = false;
  std::function<void()> injected_;
};

}  // namespace

struct Proxy::State {
  using Acceptor = asio::basic_socket_acceptor<Tcp, Executor>;

  void accept(Acceptor& acceptor, int entrance) {
    acceptor.async_accept([this, &acceptor, entrance](Error error, asio::basic_stream_socket<Tcp, Executor> client) {
      if (!error) {
        const auto session = std::make_shared<Session>(std::move(client), listener);
        session->entrance = entrance;
        session->start(server_socket);
      }
      accept(acceptor, entrance);
    });
  }

  std::string server_socket;
  Listener& listener;
  asio::io_context events{1};
  asio::executor_work_guard<Executor> open = asio::make_work_guard(events);
  std::list<Acceptor> acceptors;
  std::thread thread{[this] { events.run(); }};
};

Proxy::Proxy(std::string server_socket, Listener& listener) : state_(new State{std::move(server_socket), listener}) {}

Proxy::~Proxy() { stop(); }

void Proxy::stop() {
  state_->events.stop();
  if (state_->thread.joinable()) state_->thread.join();
}

int Proxy::listen(int port, int entrance) try {
  State::Acceptor& acceptor = state_->acceptors.emplace_back(state_->events.get_executor(), loopback(port));
  fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
  const int taken = acceptor.local_endpoint().port();
  post([this, &acceptor, entrance] { state_->accept(acceptor, entrance); });
  return taken;
} catch (const boost::system::system_error& error) {
  throw EnvironmentError("cannot listen on port {} for the application's database: {}", port, error.code().message());
}

void Proxy::post(std::function<void()> job) { asio::post(state_->events, std::move(job)); }

int free_port() {
  asio::io_context events;
  return Tcp::acceptor(events, loopback(0)).local_endpoint().port();
}

bool accepts_connections(int port) {
  asio::io_context events;
  Error error;
  Tcp::socket(events).connect(loopback(port), error);
  return !error;
}

}  // namespace locktest::proxy
