#include <fmt/color.h>

#include "report/escape.hpp"
#include "report/formats.hpp"

namespace locktest::report {
namespace {

// The columns that it takes on a terminal, which fmt knows when it pads.
size_t width_of(std::string_view text) {
  const size_t more_than_enough = 2 * text.size();
  return more_than_enough + text.size() - fmt::formatted_size("{:<{}}", text, more_than_enough);
}

std::string single_line(std::string_view text) {
  std::string line = printable(text);
  std::replace(line.begin(), line.end(), '\n', ' ');
  return line;
}

// Breaks at spaces. Further lines are indented like the first, and by two more.
Names wrap(std::string_view text, size_t width) {
  const std::string line = single_line(text);
  const size_t indent = std::min(line.find_first_not_of(' '), line.size());
  Names lines{line.substr(0, indent)};
  bool fresh = true;
  for (const auto& word : split(std::string_view(line).substr(indent), ' ')) {
    if (!fresh && width_of(lines.back()) + 1 + width_of(word) > width) {
      lines.emplace_back(indent + 2, ' ');
    } else if (!fresh) {
      lines.back() += ' ';
    }
    lines.back() += word;
    fresh = false;
  }
  return lines;
}

class TextWriter {
 public:
  explicit TextWriter(const Look& look) : look_(look) {}

  void operator()(const Headline& headline) {
    const std::string verdict = name_of(headline.verdict);
    const std::string line = fmt::format("{}  {}: {}", verdict, headline.subject, headline.reason);
    Names lines = look_.is_terminal ? wrap(line, look_.width) : Names{single_line(line)};
    lines[0].replace(0, verdict.size(), paint(verdict, headline.verdict));
    for (const auto& each : lines) add_line(each);
  }

  void operator()(const Facts& facts) {
    size_t label_width = 10;
    for (const auto& [label, cell] : facts.lines) label_width = std::max(label_width, width_of(single_line(label)));
    for (const auto& [label, cell] : facts.lines) {
      const size_t room = std::max<size_t>(look_.width - std::min(look_.width, label_width + 4), 40);
      std::string shown_label = single_line(label);
      // A command must stay on one line to be pasted.
      for (const auto& line : label == "replay" ? Names{single_line(cell.text)} : wrap(cell.text, room)) {
        add_line(fmt::format("  {:<{}}  {}", std::exchange(shown_label, ""), label_width, paint(line, cell.tone)));
      }
    }
  }

  void operator()(const Table& table) {
    std::vector<Cell> header;
    for (const auto& name : table.header) header.push_back({name});
    std::vector<size_t> widths(header.size());
    const auto measure = [&](const std::vector<Cell>& row) {
      for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(single_line(row[i].text)));
    };
    std::vector<size_t> columns;
    const auto draw = [&](const std::vector<Cell>& row) {
      Names cells;
      for (const size_t i : columns) {
        cells.push_back(paint(
            fmt::format(fmt::runtime(table.numeric[i] ? "{:>{}}" : "{:<{}}"), single_line(row[i].text), widths[i]),
            row[i].tone));
      }
      add_line(join(cells, "  "));
    };
    measure(header);
    std::for_each(table.rows.begin(), table.rows.end(), measure);
    // A terminal would break a long row anywhere, so what does not fit follows below, with the first column again.
    for (size_t next = 1; next < header.size();) {
      if (next > 1) add_line("");
      columns = {0};
      for (size_t used = widths[0]; next < header.size(); columns.push_back(next++)) {
        used += 2 + widths[next];
        if (look_.is_terminal && used > look_.width && columns.size() > 1) break;
      }
      draw(header);
      std::for_each(table.rows.begin(), table.rows.end(), draw);
    }
  }

  void operator()(const Steps& timeline) {
    const size_t column = std::max<size_t>((look_.width - 6) / timeline.header.size(), 24);
    std::string header(6, ' ');
    for (const auto& name : timeline.header) header += fmt::format("{:<{}} ", single_line(name), column - 1);
    add_line(header);
    for (const auto& [number, step] : timeline.rows) {
      std::string margin = fmt::format("{:>4}{} ", number, step.mark.empty() ? ' ' : '>');
      Names lines = wrap(show_step(step), column - 2);
      if (!step.mark.empty()) lines.push_back("^^ " + step.mark);
      for (const auto& line : lines) {
        add_line(std::exchange(margin, std::string(6, ' ')) +
                 std::string(column * static_cast<size_t>(step.user - 1), ' ') +
                 paint(line, step.mark.empty() ? std::nullopt : std::optional(Verdict::violated)));
      }
    }
  }

  void operator()(const Paragraph& paragraph) {
    for (const auto& line : wrap(paragraph.text, look_.width)) add_line(std::string(trim(line)));
  }

  std::string text;

 private:
  [[nodiscard]] std::string paint(const std::string& words, std::optional<Verdict> tone) const {
    using Colour = fmt::terminal_color;
    constexpr std::array colours{Colour::green, Colour::cyan, Colour::yellow, Colour::red};
    return look_.colour && tone ? fmt::format(fmt::fg(colours[index_of(*tone)]), "{}", words) : words;
  }

  void add_line(const std::string& line) { text.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n'); }

  const Look& look_;
};

}  // namespace

std::string to_text(const std::vector<Block>& blocks, const Look& look) {
  TextWriter writer(look);
  for (const auto& block : blocks) {
    if (!writer.text.empty()) writer.text += '\n';
    std::visit(writer, block);
  }
  return std::move(writer.text);
}

std::string to_text(const Report& report, const Look& look) {
  Document document = compose(report);
  for (const auto* part : {&document.digest, &document.footer}) {
    document.lead.insert(document.lead.end(), part->begin(), part->end());
  }
  return to_text(document.lead, look);
}

}  // namespace locktest::report
