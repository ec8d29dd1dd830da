#include "support/renumbering_proxy.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/write.hpp>
#include <list>
#include <optional>

namespace locktest::test {
namespace {

using Local = boost::asio::local::stream_protocol;

void relay(Local::socket& from, Local::socket& to, std::optional<uint32_t> id) {
  std::array<char, 16384> block{};
  boost::system::error_code error;
  while (const size_t size = from.read_some(boost::asio::buffer(block), error)) {
    // It follows the packet's header and the server's version.
    if (id) std::memcpy(std::find(block.begin() + 4, block.end(), '\0') + 1, &*id, sizeof *id);
    id.reset();
    boost::asio::write(to, boost::asio::buffer(block, size), error);
  }
  to.shutdown(Local::socket::shutdown_both, error);
}

}  // namespace

RenumberingProxy::RenumberingProxy(const std::string& server_socket, const std::filesystem::path& own_socket,
                                   uint32_t id)
    : socket_(own_socket) {
  const auto context = std::make_shared<boost::asio::io_context>();
  acceptor_ = std::thread(
      [this, server_socket, id, context, acceptor = std::make_shared<Local::acceptor>(*context, socket_)]() mutable {
        const auto listener = std::move(acceptor);
        std::list<Local::socket> sockets;
        std::list<std::jthread> relays;
        while (true) {
          Local::socket& client = sockets.emplace_back(listener->accept());
          if (closing_) return;
          Local::socket& server = sockets.emplace_back(*context);
          server.connect(server_socket);
          relays.emplace_back(relay, std::ref(server), std::ref(client), id);
          relays.emplace_back(relay, std::ref(client), std::ref(server), std::nullopt);
        }
      });
}

RenumberingProxy::~RenumberingProxy() {
  closing_ = true;
  boost::asio::io_context context;
  Local::socket(context).connect(socket_);
  acceptor_.join();
}

}  // namespace locktest::test
