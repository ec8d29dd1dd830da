#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>

#include "base/stop.hpp"
#include "base/text.hpp"
#include "sandbox/folder.hpp"

namespace locktest::sandbox {

// The folders that a throw-away server lives in.
class Home {
 public:
  Home();

  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }
  [[nodiscard]] std::filesystem::path socket() const { return (near_root_ ? near_root_->path() : path()) / "socket"; }

 private:
  TemporaryFolder folder_;
  std::optional<TemporaryFolder> near_root_;  // a socket's path has room for only about 100 bytes
};

// A child that runs in its home and logs there. It is killed with this object, and also if locktest itself is killed.
class Process {
 public:
  // For a user's program, which is asked to end before it is killed.
  struct Guest {
    std::string name;
    std::filesystem::path folder;
    Names environment;  // NAME=VALUE, beside our own
    std::string log = "log";
    std::string output = "log";
  };

  Process(const Names& command, const Home& home, const std::optional<Guest>& guest = std::nullopt);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // Both throw EnvironmentError with the end of the log, or Interrupted.
  void wait_until(const std::function<bool()>& ready, const Stop& stop);
  void wait_for_success(const Stop& stop);

  [[nodiscard]] pid_t id() const { return id_; }
  bool has_exited();
  // Absent if a signal ended it.
  [[nodiscard]] std::optional<unsigned> exit_code() const;
  // Throws EnvironmentError with the end of the log.
  [[noreturn]] void fail(std::string_view what) const;

 private:
  bool is_guest_;
  std::string program_;
  std::filesystem::path log_;
  pid_t id_ = 0;
  int lifeline_ = -1;
  std::optional<int> status_;
};

// Looks beside this program, in the prefix it was built against, on PATH, and in the usual sbin folders.
std::optional<std::filesystem::path> find_program(const Names& names);

}  // namespace locktest::sandbox
