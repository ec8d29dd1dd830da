#include "sandbox/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <thread>

#include "base/duration.hpp"

#ifdef __APPLE__
#include <mach-o/dyld.h>
extern char** environ;
#endif

namespace locktest::sandbox {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Standard input is a pipe that only locktest writes to. It closes when locktest ends, however that happens, and the
// background shell then kills the server and removes its folders. Unlike PR_SET_PDEATHSIG, this works on macOS.
constexpr const char* guard_script = R"(
home=$1 sockets=$2
shift 2
cd "$home" || exit
exec 3<&0 </dev/null >>log 2>&1
{ read -r _ <&3; kill -KILL $$; rm -rf "$home" "$sockets" || { sleep 1; rm -rf "$home"; }; kill -KILL 0; } &
exec "$@" 3<&-)";

// The same for a user's program, which first gets SIGTERM and a moment.
constexpr const char* guest_script = R"(
log=$1 output=$2 folder=$3
shift 3
exec 3<&0 </dev/null >>"$output" 2>>"$log"
cd "$folder" || exit
{ trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 3; rm -rf "${log%/*}"; kill -KILL 0; } &
exec "$@" 3<&-)";

std::vector<char*> pointers_to(Names& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Not by way of the command line, which anyone can read.
Names environment_with(const Names& variables) {
  std::map<std::string, std::string> by_name;
  for (char** entry = environ; *entry != nullptr; ++entry) by_name[split_once(*entry, '=').first] = *entry;
  for (const auto& variable : variables) by_name[split_once(variable, '=').first] = variable;
  Names all;
  for (const auto& [name, entry] : by_name) all.push_back(entry);
  return all;
}

fs::path own_folder() {
  std::error_code ignored;
#ifdef __APPLE__
  std::array<char, PATH_MAX> path{};
  uint32_t size = path.size();
  _NSGetExecutablePath(path.data(), &size);
  return fs::canonical(path.data(), ignored).parent_path();
#else
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
#endif
}

}  // namespace

Home::Home() : folder_(temporary_root()) {
  constexpr size_t longest_socket_path = 95;
  if (socket().string().size() > longest_socket_path) near_root_.emplace("/tmp");
}

Process::Process(const Names& command, const Home& home, const std::optional<Guest>& guest)
    : is_guest_(guest.has_value()),
      program_(guest ? guest->name : command.at(0)),
      log_(home.path() / (guest ? guest->log : "log")) {
  Names words{"sh", "-c", guard_script, "sh", home.path().string(), home.socket().parent_path().string()};
  if (guest) {
    words = {
        "sh", "-c", guest_script, "sh", log_.string(), (home.path() / guest->output).string(), guest->folder.string()};
  }
  words.insert(words.end(), command.begin(), command.end());
  Names environment = environment_with(guest ? guest->environment : Names());

  // A child of another thread must not inherit the pipe before it is marked.
  static std::mutex spawning;
  const std::lock_guard guard(spawning);
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw EnvironmentError("cannot start {}: {}", program_, std::strerror(errno));
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  // In a group of its own, Ctrl-C does not reach it before locktest has had its say.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t ignored_by_us;
  sigemptyset(&ignored_by_us);
  sigaddset(&ignored_by_us, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  const int error =
      posix_spawn(&id_, "/bin/sh", &actions, &attributes, pointers_to(words).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  lifeline_ = ends[1];
  if (error == 0) return;
  close(lifeline_);
  throw EnvironmentError("cannot start {}: {}", program_, std::strerror(error));
}

// A server's data is about to be deleted, so a clean shutdown would be time wasted.
Process::~Process() {
  if (is_guest_ && !has_exited()) {
    kill(-id_, SIGTERM);
    for (const auto deadline = RealClock::now() + 3s; !has_exited() && RealClock::now() < deadline;) {
      std::this_thread::sleep_for(2ms);
    }
  }
  kill(-id_, SIGKILL);
  while (!status_ && waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
  close(lifeline_);
}

bool Process::has_exited() {
  int status = 0;
  if (!status_ && waitpid(id_, &status, WNOHANG) == id_) status_ = status;
  return status_.has_value();
}

std::optional<unsigned> Process::exit_code() const {
  return status_ && WIFEXITED(*status_) ? std::optional<unsigned>(WEXITSTATUS(*status_)) : std::nullopt;
}

void Process::wait_until(const std::function<bool()>& ready, const Stop& stop) {
  constexpr auto patience = 2min;
  const auto deadline = RealClock::now() + patience;
  while (true) {
    const bool exited = has_exited();
    if (ready()) return;
    stop.check();
    if (exited) fail("stopped");
    if (RealClock::now() > deadline) fail("was not ready after " + format_duration(patience));
    std::this_thread::sleep_for(3ms);
  }
}

void Process::wait_for_success(const Stop& stop) {
  wait_until([this] { return status_ == 0; }, stop);
}

void Process::fail(std::string_view what) const {
  constexpr size_t shown_lines = 12;
  std::ifstream log(log_);
  Names lines;
  for (std::string line; std::getline(log, line);) {
    lines.push_back("\n  " + line);
    if (lines.size() > shown_lines) lines.erase(lines.begin());
  }
  throw EnvironmentError("{} {}{}{}", program_, what, lines.empty() ? "" : "; its log ends:", join(lines, ""));
}

std::optional<fs::path> find_program(const Names& names) {
  std::vector<fs::path> folders;
  for (const fs::path& prefix : {own_folder().parent_path(), fs::path(LOCKTEST_DEPENDENCY_PREFIX)}) {
    folders.insert(folders.end(), {prefix / "bin", prefix / "sbin"});
  }
  const char* path = std::getenv("PATH");
  for (const auto& folder : split(path == nullptr ? "" : path, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  folders.insert(folders.end(), {"/usr/sbin", "/usr/local/sbin", "/usr/libexec", "/usr/bin", "/usr/local/bin",
                                 "/usr/local/mysql/bin", "/opt/homebrew/bin"});
  for (const auto& folder : folders) {
    for (const auto& name : names) {
      if (access((folder / name).c_str(), X_OK) == 0) return fs::absolute(folder / name);
    }
  }
  return std::nullopt;
}

}  // namespace locktest::sandbox
