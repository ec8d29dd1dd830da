#pragma once

#include <string>

#include "base/duration.hpp"
#include "load/load.hpp"
#include "report/formats.hpp"

namespace locktest::cli {

// For stdout. Colour follows the terminal and NO_COLOR.
report::Look terminal_look();

// A line on stderr.
void say(std::string_view message);

// A line on stderr that is redrawn in place and gone with this object. It shows only on a terminal.
class StatusLine {
 public:
  explicit StatusLine(std::string_view text = "") { show(text); }
  ~StatusLine() { show(""); }
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;

  static void show(std::string_view text);
};

// A bar with the time left. A log gets a line now and then instead, and both are told when a run has stalled.
class ProgressBar {
 public:
  explicit ProgressBar(size_t runs) : runs_(runs) {}

  void begin_run(std::string label);
  void update(const load::Progress& progress);

 private:
  [[nodiscard]] std::string time_left(double fraction) const;

  StatusLine line_;
  size_t runs_;
  size_t begun_ = 0;
  std::string label_;
  RealClock::time_point start_ = RealClock::now();
  RealClock::time_point last_logged_ = start_;
  RealClock::time_point last_stall_told_;
};

// How far a search has come, once it has taken a second. A log gets a line now and then.
class SearchProgress {
 public:
  void update(const std::string& text);

 private:
  StatusLine line_;
  RealClock::time_point next_ = RealClock::now() + std::chrono::seconds(1);
};

}  // namespace locktest::cli
