#pragma once

#include <atomic>
#include <filesystem>
#include <thread>

namespace locktest::test {

// Relays to a real server, but greets every client with one connection id of its own choosing.
class RenumberingProxy {
 public:
  RenumberingProxy(const std::string& server_socket, const std::filesystem::path& own_socket, uint32_t id);
  ~RenumberingProxy();
  RenumberingProxy(const RenumberingProxy&) = delete;
  RenumberingProxy& operator=(const RenumberingProxy&) = delete;

 private:
  std::string socket_;
  std::atomic<bool> closing_ = false;
  std::thread acceptor_;
};

}  // namespace locktest::test
