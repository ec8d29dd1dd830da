#include "sandbox/descendants.hpp"

namespace locktest::sandbox {
namespace {

// As a guest it gets SIGTERM however locktest ends, and has to be done within the 3 s that follow.
constexpr const char* watcher_script = R"(
mark=$1
send() {
  ids=$(grep -slzxF -- "$mark" /proc/[0-9]*/environ | cut -d/ -f3)
  [ -n "$ids" ] || exit 0
  kill -"$1" $ids
}
sweep() {
  trap '' TERM
  send TERM
  for pause in 0.1 0.2 0.4 0.8; do sleep $pause; send 0; done
  send KILL
  exit 0
}
trap sweep TERM
: >watching
while :; do sleep 3600 & wait; done)";

}  // namespace

Descendants::Descendants(const Home& home)
    : mark_("LOCKTEST_STARTED_IN=" + home.path().string()),
      watcher_({"sh", "-c", watcher_script, "sh", mark_}, home,
               Process::Guest{"the watcher of the application's children", home.path(), {}, "watcher", "watcher"}) {
  watcher_.wait_until([&] { return std::filesystem::exists(home.path() / "watching"); }, Stop());
}

Names Descendants::marked(Names command) const {
  command.insert(command.begin(), {"env", mark_});
  return command;
}

}  // namespace locktest::sandbox
