#include "support/command.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "base/duration.hpp"
#include "base/random.hpp"
#include "sandbox/folder.hpp"

namespace locktest::test {

Json Finished::json() const {
  INFO("stdout: " << out << "\nstderr: " << err);
  REQUIRE(Json::accept(out));
  return Json::parse(out);
}

Running::Running(const std::string& command) : output_(scratch() / ("." + unique_token())) {
  const std::string script = fmt::format(
      "cd {0} && exec </dev/null >{1}.out 2>{1}.err && PATH={2}:$PATH && unset MYSQL_PWD REDISCLI_AUTH\n{3}",
      shell_word(scratch().string()), shell_word(output_.string()),
      shell_word(fs::path(LOCKTEST_BINARY).parent_path().string()), command);
  id_ = fork();
  if (id_ != 0) return;
  execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
  _exit(127);
}

Running::~Running() {
  if (id_ <= 0) return;
  signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Running::signal(int number) const {
  if (id_ > 0) kill(id_, number);
}

Finished Running::wait() {
  int status = 0;
  rusage usage{};
  wait4(std::exchange(id_, 0), &status, 0, &usage);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read_file(output_.string() + ".out"),
          read_file(output_.string() + ".err"), usage.ru_maxrss};
}

Finished shell(const std::string& command) { return Running(command).wait(); }

Finished expect(int code, const std::string& command) {
  Finished finished = shell(command);
  INFO(command << "\nstdout: " << one_line(finished.out).substr(0, 3000) << "\nstderr: " << finished.err);
  CHECK(finished.code == code);
  return finished;
}

const fs::path& scratch() {
  static const sandbox::TemporaryFolder folder(sandbox::temporary_root());
  return folder.path();
}

fs::path source_file(const std::string& name) { return fs::path(LOCKTEST_SOURCE_DIR) / name; }

std::string write_file(const std::string& name, const std::string& content) {
  fs::create_directories((scratch() / name).parent_path());
  std::ofstream(scratch() / name, std::ios::binary) << content;
  return shell_word(name);
}

std::string read_file(const fs::path& name) {
  std::ostringstream content;
  content << std::ifstream(scratch() / name, std::ios::binary).rdbuf();
  return content.str();
}

void eventually(const std::function<bool()>& condition) {
  const auto deadline = RealClock::now() + std::chrono::minutes(1);
  bool came_true = condition();
  for (; !came_true && RealClock::now() < deadline; came_true = condition()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  REQUIRE(came_true);
}

}  // namespace locktest::test
