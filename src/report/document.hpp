#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "result/result.hpp"

// What a report says, apart from how it looks. The text, Markdown and HTML formats each draw these blocks.
namespace locktest::report {

struct Cell {
  std::string text;
  std::optional<Verdict> tone;
};

struct Headline {
  Verdict verdict = Verdict::ok;
  std::string subject;
  std::string reason;
};

// Labelled lines. An empty label continues the one above.
struct Facts {
  std::vector<std::pair<std::string, Cell>> lines;
};

struct Table {
  Names header;
  std::vector<bool> numeric;
  std::vector<std::vector<Cell>> rows;
};

// A column for each user.
struct Steps {
  struct Row {
    std::string number;
    TimelineStep step;
  };

  Names header;
  std::vector<Row> rows;
};

struct Paragraph {
  std::string text;
};

using Block = std::variant<Headline, Facts, Table, Steps, Paragraph>;

struct Document {
  std::vector<Block> lead;     // the verdicts
  std::vector<Block> details;  // for each point of a comparison or sweep that went wrong, all that a single run shows
  std::vector<Block> digest;   // the same in a line or two each, for a terminal
  std::vector<Block> footer;
};

Document compose(const Report& report);

// All that there is to say of one run.
std::vector<Block> describe(const Run& run);

// Where the time of a load run went: its endpoints, its costliest statements and its ceiling.
std::vector<Block> hot_spots(const Run& run);
Table endpoint_table(const std::vector<const Run*>& runs);
std::string show_ceiling(const Ceiling& ceiling);

// With the precision that people read: "0.82 s", "31.7 ms".
std::string show_seconds(double seconds);
inline std::string show_milliseconds(double milliseconds) { return show_seconds(milliseconds / 1000); }

// "SELECT ... -> stock = 1", without the mark.
std::string show_step(const TimelineStep& step);

}  // namespace locktest::report
