#include <csignal>
#include <span>

#include "cli/output.hpp"
#include "cli/runner.hpp"
#include "cli/servers.hpp"
#include "cli/signals.hpp"
#include "cli/terminal.hpp"

namespace locktest::cli {
namespace {

int run_command(const Arguments& arguments) {
  Plan plan = make_plan(arguments);
  check_exports(arguments);
  Report report{.command = arguments.command,
                .axes = plan.axes,
                .planned_runs = plan.trials.size() * static_cast<size_t>(arguments.runs)};
  for (const auto& hint : plan.hints) say(hint);
  Stop stop;
  const SignalWatch signals(stop);
  std::exception_ptr failure;
  try {
    Servers servers(arguments, plan, stop, report);
    Runner(arguments, plan, servers, report).run();
  } catch (const std::exception& error) {
    // A signal severs the connections, so an error that follows one says nothing about the server.
    if (!stop.requested()) {
      if (report.runs.empty()) throw;
      failure = std::current_exception();
      report.cut_short = error.what();
    }
  }
  if (stop.requested()) report.cut_short = "interrupted by a signal";
  try {
    write_exports(arguments, report);
  } catch (const EnvironmentError&) {
    if (!failure) failure = std::current_exception();
  }
  const bool was_read = print(render_for_stdout(arguments, report));
  if (failure) std::rethrow_exception(failure);
  if (stop.requested()) return exit_signal_base + stop.signal();
  return was_read ? exit_code(report) : exit_signal_base + SIGPIPE;
}

// Anyone on the machine can read a process's arguments.
void hide_passwords(std::span<char*> words) {
  std::string_view before;
  for (char* word : words) {
    const std::string_view text = word;
    size_t from = text.size();
    size_t to = text.size();
    if (is_one_of(before, {"-p", "--password"}) && !text.starts_with('-')) from = 0;
    if (text.starts_with("-p")) from = 2;
    if (text.starts_with("--password=")) from = text.find('=') + 1;
    if ((before == "--redis" || text.starts_with("--redis=")) && contains(text, '@')) {
      from = before == "--redis" ? 0 : text.find('=') + 1;
      to = text.rfind('@');
    }
    std::fill(word + from, word + to, 'x');
    before = text;
  }
}

int run(const Names& words) try {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));  // a closed pipe must not end the process before it has cleaned up
  const Arguments arguments = parse_arguments(words);
  if (!arguments.answer) return run_command(arguments);
  print(*arguments.answer);
  return exit_ok;
} catch (const UsageError& error) {
  say(error.what());
  return exit_usage;
} catch (const std::exception& error) {
  say(error.what());
  return exit_environment;
}

}  // namespace
}  // namespace locktest::cli

int main(int argc, char** argv) {
  const locktest::Names words(argv, argv + argc);
  locktest::cli::hide_passwords({argv, argv + argc});
  return locktest::cli::run(words);
}
