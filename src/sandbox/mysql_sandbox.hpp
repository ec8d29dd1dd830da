#pragma once

#include <filesystem>
#include <optional>

#include "mysql/endpoint.hpp"
#include "sandbox/process.hpp"

namespace locktest::sandbox {

// A private mysqld or mariadbd with default durability, reachable only through a Unix socket.
class MysqlSandbox {
 public:
  // An empty `binary` is searched for. `extra_options` come last, and so win. Throws EnvironmentError or Interrupted.
  MysqlSandbox(const std::string& binary, int connections, const Stop& stop, const Names& extra_options = {});

  [[nodiscard]] mysql::Endpoint endpoint() const { return {.socket = home_.socket().string(), .user = "root"}; }
  // Before anything but the private socket leads here: replaces root, who has no password, by the account returned.
  [[nodiscard]] mysql::Endpoint retire_root() const;
  [[nodiscard]] pid_t process_id() const { return server_ ? server_->id() : 0; }

 private:
  [[nodiscard]] std::filesystem::path data() const { return home_.path() / "data"; }
  [[nodiscard]] Names command(const Names& options) const;
  void initialise(const Stop& stop);
  void start(int connections, const Names& extra_options, const Stop& stop);

  std::filesystem::path binary_;
  Home home_;
  bool is_mariadb_ = false;
  std::optional<Process> server_;
};

}  // namespace locktest::sandbox
