#include "application/processes.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/text.hpp"

namespace locktest::application {

namespace fs = std::filesystem;

void ProcessGroups::add(pid_t leader) {
  const std::lock_guard guard(mutex_);
  leaders_.insert(leader);
  members_.insert(leader);
}

void ProcessGroups::remove(pid_t leader) {
  const std::lock_guard guard(mutex_);
  leaders_.erase(leader);
}

bool ProcessGroups::any_runnable() try {
  const std::lock_guard guard(mutex_);
  std::error_code ignored;
  if (RealClock::now() - listed_at_ > std::chrono::milliseconds(100)) {
    members_ = leaders_;
    for (const auto& entry : fs::directory_iterator("/proc", ignored)) {
      const auto id = static_cast<pid_t>(parse_integer(entry.path().filename().string()).value_or(0));
      if (id > 0 && leaders_.contains(getpgid(id))) members_.insert(id);
    }
    listed_at_ = RealClock::now();
  }
  for (const pid_t member : members_) {
    for (const auto& thread : fs::directory_iterator(fmt::format("/proc/{}/task", member), ignored)) {
      std::string line;
      std::getline(std::ifstream(thread.path() / "stat"), line);
      // A JVM's compilers run for long, and no request waits for them.
      const bool compiles = line.find(" CompilerThre") != std::string::npos;
      if (!compiles && is_one_of(std::string_view(line).substr(line.rfind(')') + 1, 2), {" R", " D"})) return true;
    }
  }
  return false;
} catch (const fs::filesystem_error&) {
  return true;  // a process has just ended
}

}  // namespace locktest::application
