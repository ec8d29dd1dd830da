#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "report/escape.hpp"

namespace locktest::cli {
namespace {

using namespace std::chrono_literals;

bool is_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

size_t columns_of(int descriptor) {
  winsize size{};
  constexpr size_t narrowest = 40;
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col >= narrowest ? size.ws_col : report::Look().width;
}

// Whoever closed stderr does not want it, so a failure is no error.
void write_stderr(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

}  // namespace

report::Look terminal_look() {
  const char* no_colour = std::getenv("NO_COLOR");
  return {.colour = is_terminal(STDOUT_FILENO) && (no_colour == nullptr || *no_colour == '\0'),
          .width = columns_of(STDOUT_FILENO),
          .is_terminal = is_terminal(STDOUT_FILENO)};
}

void say(std::string_view message) {
  StatusLine::show("");
  write_stderr("locktest: " + report::printable(message) + "\n");
}

void StatusLine::show(std::string_view text) {
  static bool visible = false;
  if (!is_terminal(STDERR_FILENO) || (!std::exchange(visible, !text.empty()) && text.empty())) return;
  write_stderr(fmt::format("\r{:.{}}\x1b[K", report::printable(text), columns_of(STDERR_FILENO) - 1));
}

void ProgressBar::begin_run(std::string label) {
  label_ = runs_ > 1 ? fmt::format("run {} of {}, {}", begun_ + 1, runs_, label) : std::move(label);
  ++begun_;
  const auto now = RealClock::now();
  if (!is_terminal(STDERR_FILENO) && runs_ > 1 && (begun_ == 2 || now - last_logged_ > 5s)) {
    say(label_ + time_left(0));
    last_logged_ = now;
  }
  update({});
}

std::string ProgressBar::time_left(double fraction) const {
  const double done = (static_cast<double>(begun_ - 1) + fraction) / static_cast<double>(runs_);
  if (done <= 0) return "";
  const auto seconds = static_cast<int64_t>(to_seconds(RealClock::now() - start_) * (1 - done) / done) + 1;
  return fmt::format(", about {}:{:02} left", seconds / 60, seconds % 60);
}

void ProgressBar::update(const load::Progress& progress) {
  const auto now = RealClock::now();
  if (!progress.waits.empty() && now - last_stall_told_ > 30s) {
    say(fmt::format("no request has ended for {:.0f} s; workers waiting: {}", to_seconds(progress.stalled_for),
                    join(progress.waits, "; ")));
    last_stall_told_ = now;
  }
  if (runs_ == 1 && now - start_ < 1s) return;
  constexpr size_t width = 24;
  const double fraction = std::clamp(progress.fraction, 0.0, 1.0);
  const auto filled =
      static_cast<size_t>(width * (static_cast<double>(begun_ - 1) + fraction) / static_cast<double>(runs_));
  StatusLine::show(fmt::format("[{:<{}}] {}, {} done{}", std::string(filled, '#'), width, label_, progress.completed,
                               time_left(fraction)));
}

void SearchProgress::update(const std::string& text) {
  const auto now = RealClock::now();
  const bool on_terminal = is_terminal(STDERR_FILENO);
  if (now < next_ + (on_terminal ? 0s : 4s)) return;
  next_ = now + (on_terminal ? 100ms : 1s);
  (on_terminal ? StatusLine::show : say)("searching: " + text);
}

}  // namespace locktest::cli
