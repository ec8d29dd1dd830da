#include <fmt/format.h>

#include "report/escape.hpp"
#include "report/formats.hpp"

namespace locktest::report {
namespace {

// Also what a forge would turn into a mention, a link, an emoji or a formula.
std::string escape(std::string_view text) {
  const std::string line = one_line(printable(text));
  const auto is_word_at = [&](size_t at) {
    return at < line.size() && std::isalnum(static_cast<unsigned char>(line[at])) != 0;
  };
  std::string escaped;
  for (size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (letter == '<' || letter == '>' || letter == '&') {
      escaped += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : "&gt;";
      continue;
    }
    const bool inside_word = letter == '_' && is_word_at(i - 1) && is_word_at(i + 1);
    const bool starts_link =
        (letter == ':' && line.compare(i, 3, "://") == 0) || (letter == '.' && escaped.ends_with("www"));
    if ((contains(std::string_view("\\`*_[]|#~$!"), letter) && !inside_word) || starts_link) escaped += '\\';
    escaped += letter;
    if (letter == '@') escaped += "&#8203;";
  }
  return escaped;
}

std::string cell_text(const Cell& cell) {
  const bool alarming = cell.tone && cell.tone != Verdict::ok;
  return alarming ? "**" + escape(cell.text) + "**" : escape(cell.text);
}

std::string row(const Names& cells) { return "| " + join(cells, " | ") + " |\n"; }

std::string head(const Names& header, const std::vector<bool>& numeric) {
  Names names;
  Names rules;
  for (size_t i = 0; i < header.size(); ++i) {
    names.push_back(escape(header[i]));
    rules.emplace_back(i < numeric.size() && numeric[i] ? "--:" : "---");
  }
  return row(names) + row(rules);
}

struct MarkdownWriter {
  std::string operator()(const Headline& headline) const {
    return fmt::format("### {}: {}\n\n{}\n", name_of(headline.verdict), escape(headline.subject),
                       escape(headline.reason));
  }

  std::string operator()(const Facts& facts) const {
    std::string text;
    for (const auto& [label, cell] : facts.lines) {
      text += label.empty() ? fmt::format("  - {}\n", cell_text(cell))
                            : fmt::format("- **{}**: {}\n", escape(label), cell_text(cell));
    }
    return text;
  }

  std::string operator()(const Table& table) const {
    std::string text = head(table.header, table.numeric);
    for (const auto& cells : table.rows) {
      Names texts;
      std::transform(cells.begin(), cells.end(), std::back_inserter(texts), cell_text);
      text += row(texts);
    }
    return text;
  }

  std::string operator()(const Steps& timeline) const {
    Names header = timeline.header;
    header.insert(header.begin(), "step");
    std::string text = head(header, {true});
    for (const auto& [number, step] : timeline.rows) {
      Names cells(header.size());
      cells[0] = number;
      cells[static_cast<size_t>(step.user)] =
          escape(show_step(step)) + (step.mark.empty() ? "" : " **← " + escape(step.mark) + "**");
      text += row(cells);
    }
    return text;
  }

  std::string operator()(const Paragraph& paragraph) const { return escape(paragraph.text) + "\n"; }
};

}  // namespace

std::string to_markdown(const Report& report) {
  const Document document = compose(report);
  const auto render = [](const std::vector<Block>& blocks) {
    std::string text;
    for (const auto& block : blocks) text += std::visit(MarkdownWriter(), block) + "\n";
    return text;
  };
  const std::string details = document.details.empty() ? ""
                                                       : "<details><summary>Details</summary>\n\n" +
                                                             render(document.details) + "</details>\n\n";
  std::string text = render(document.lead) + (report.command == Command::run ? "" : render(document.digest)) + details +
                     render(document.footer);
  text.pop_back();
  return text;
}

}  // namespace locktest::report
