#include <fmt/format.h>

#include "report/escape.hpp"
#include "report/formats.hpp"
#include "result/gates.hpp"

namespace locktest::report {
namespace {

class Suite {
 public:
  explicit Suite(const Report& report) : report_(report) {}

  void add_case(const std::string& group, const std::string& name, double seconds, const std::string& content) {
    ++tests_;
    seconds_ += seconds;
    cases_ +=
        fmt::format("    <testcase classname=\"locktest.{}\" name=\"{}\" time=\"{:.3f}\">\n      {}\n    </testcase>\n",
                    escape_markup(group), escape_markup(name), seconds, content);
  }

  // A case fails just when it would fail the command, so a flawed strategy in a comparison does not.
  void add_run(const Run& run, bool repeated) {
    const std::string details = escape_markup(to_text(describe(run), {}));
    std::string content = fmt::format("<system-out>{}</system-out>", details);
    if (fails_command(run, report_)) {
      ++failures_;
      std::string message = run.reason;
      for (const auto& gate : run.gates) {
        if (!gate.passed) message = fmt::format("missed {} ({})", gate.text, gate.actual);
      }
      content = fmt::format(R"(<failure type="{}" message="{}">{}</failure>)",
                            run.missed_a_gate() ? "gate" : name_of(run.verdict), escape_markup(message), details);
    }
    add_case(run.scenario, run.label() + (repeated ? fmt::format(" #{}", run.repeat) : ""),
             run.load ? run.load->wall_seconds - run.load->skipped_seconds : 0, content);
  }

  std::string render() {
    const std::string command(command_names[index_of(report_.command)]);
    const bool repeated =
        std::any_of(report_.runs.begin(), report_.runs.end(), [](const Run& run) { return run.repeat > 1; });
    for (const auto& run : report_.runs) add_run(run, repeated);
    for (const auto& [strategy, reason] : report_.unavailable) {
      add_case(command, strategy, 0, fmt::format(R"(<skipped message="{}"/>)", escape_markup(reason)));
    }
    int errors = 0;
    if (!report_.cut_short.empty()) {
      ++errors;
      add_case(command, "every run finished", 0,
               fmt::format(R"(<error type="partial" message="{}"/>)", escape_markup(report_.cut_short)));
    } else if (failures_ == 0 && exit_code(report_) != exit_ok) {
      ++failures_;
      add_case(command, "some run is ok", 0,
               fmt::format(R"(<failure type="degraded" message="{}"/>)",
                           report_.sizing ? escape_markup(report_.sizing->explanation) : "no run is ok"));
    }
    const std::string counts =
        fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", tests_, failures_, errors, seconds_);
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"locktest\" {0}>\n  <testsuite name=\"locktest "
        "{1}\" {0} skipped=\"{2}\">\n{3}  </testsuite>\n</testsuites>\n",
        counts, command, report_.unavailable.size(), cases_);
  }

 private:
  const Report& report_;
  std::string cases_;
  int tests_ = 0;
  int failures_ = 0;
  double seconds_ = 0;
};

}  // namespace

std::string to_junit(const Report& report) { return Suite(report).render(); }

}  // namespace locktest::report
