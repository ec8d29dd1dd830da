#include <fmt/format.h>

#include "report/charts.hpp"
#include "report/escape.hpp"
#include "report/formats.hpp"

namespace locktest::report {
namespace {

constexpr std::string_view style = R"css(
:root { color-scheme: light dark; --page: #fff; --ink: #1c2128; --soft: #59636e; --line: #d8dee4; --tint: #f3f5f7;
  --ok: #17753a; --inconclusive: #1f66b8; --degraded: #8f5c00; --violated: #c42130; }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151a; --ink: #e3e8ee; --soft: #9aa5b1; --line: #323a44; --tint: #1b2129;
    --ok: #56c777; --inconclusive: #6cb0ff; --degraded: #e3b341; --violated: #ff7f7a; } }
body { margin: 0 auto; padding: 1rem; max-width: 80rem; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1.4rem; margin-bottom: 0; } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; }
h3 { font-size: .95rem; margin: .5rem 0 0; }
small, dt, th, .legend, .axis, header p { color: var(--soft); }
.ok { color: var(--ok); } .inconclusive { color: var(--inconclusive); }
.degraded { color: var(--degraded); } .violated { color: var(--violated); }
dl { display: grid; grid-template-columns: fit-content(35%) minmax(0, 1fr); gap: .15rem 1rem; }
dd { margin: 0; white-space: pre-wrap; }
.scroll { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; min-width: 100%; font-size: .9rem; }
th, td { padding: .25rem .6rem; text-align: left; border-bottom: 1px solid var(--line); overflow-wrap: normal; }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.steps td { font: 13px/1.4 ui-monospace, monospace; white-space: normal; vertical-align: top; }
.steps td, .steps th { overflow-wrap: anywhere; } .steps td + td { min-width: 7rem; width: 48%; }
.steps td:first-child { white-space: nowrap; }
.steps .marked { background: var(--tint); }
.heat td, .heat th + th { text-align: center; }
.heat td { background: rgb(64 140 230 / calc(var(--heat, 0) * .3)); }
.pair, .cards { display: grid; gap: 0 2rem; grid-template-columns: repeat(auto-fit, minmax(min(28rem, 100%), 1fr)); }
.cards { grid-template-columns: repeat(auto-fill, minmax(15rem, 1fr)); }
.bars { display: grid; grid-template-columns: fit-content(40%) minmax(3rem, 1fr) auto; gap: .2rem .6rem;
  align-items: center; font-size: .9rem; }
.bar { display: flex; height: .9rem; background: var(--tint); } .bar i, .legend i { background: currentColor; }
.legend span { margin-right: 1rem; display: inline-block; }
.legend i { display: inline-block; width: .7rem; height: .7rem; margin-right: .3rem; }
.s0 { color: #3987e5; } .s1 { color: #e8743b; } .s2 { color: #19a979; } .s3 { color: #a06bd6; }
.s4 { color: #8b949e; } .s5 { color: #d9589d; } .s6 { color: #b8a000; } .s7 { color: #13a4b4; }
.plot { position: relative; height: 14rem; margin: 1rem 1.5rem 1.6rem 4rem; background: var(--tint); }
.cards .plot { height: 4.5rem; margin-left: 2.8rem; }
.plot svg { display: block; width: 100%; height: 100%; overflow: visible; }
.plot span { position: absolute; font-size: .75rem; color: var(--soft); white-space: nowrap; }
.plot .x { top: 100%; transform: translateX(-50%); } .plot .y { right: calc(100% + .3rem); transform: translateY(-50%); }
.plot .limit { right: .3rem; color: var(--violated); }
polyline, path { fill: none; stroke: currentColor; stroke-width: 2; vector-effect: non-scaling-stroke; }
path.rule { color: var(--line); stroke-width: 1; } path.limit { color: var(--violated); stroke-dasharray: 6 4; }
path.dot { stroke-width: 7; stroke-linecap: round; }
.axis { text-align: center; margin: 0; }
)css";

std::string element(std::string_view tag, const Cell& cell, bool numeric = false) {
  const std::string classes = fmt::format("{} {}", numeric ? "number" : "", cell.tone ? name_of(*cell.tone) : "");
  return fmt::format("<{0}{1}>{2}</{0}>", tag, classes == " " ? "" : fmt::format(R"( class="{}")", trim(classes)),
                     escape_markup(cell.text));
}

struct HtmlWriter {
  std::string operator()(const Headline& headline) const {
    return fmt::format("<h2>{} {}</h2><p>{}</p>", element("span", {name_of(headline.verdict), headline.verdict}),
                       escape_markup(headline.subject), escape_markup(headline.reason));
  }

  std::string operator()(const Facts& facts) const {
    std::string html;
    for (const auto& [label, cell] : facts.lines) html += element("dt", {label}) + element("dd", cell);
    return "<dl>" + html + "</dl>";
  }

  std::string operator()(const Table& table) const {
    std::string html = "<div class=\"scroll\"><table><tr>";
    for (size_t i = 0; i < table.header.size(); ++i) html += element("th", {table.header[i]}, table.numeric[i]);
    for (const auto& row : table.rows) {
      html += "</tr>\n<tr>";
      for (size_t i = 0; i < row.size(); ++i) html += element("td", row[i], table.numeric[i]);
    }
    return html + "</tr></table></div>";
  }

  std::string operator()(const Steps& timeline) const {
    std::string html = R"(<div class="scroll"><table class="steps"><tr><th></th>)";
    for (const auto& name : timeline.header) html += element("th", {name});
    for (const auto& [number, step] : timeline.rows) {
      html += fmt::format("</tr>\n<tr{}><td>{}</td>", step.mark.empty() ? "" : " class=\"marked\"", number);
      const std::string mark = step.mark.empty() ? "" : "<br>" + element("b", {step.mark, Verdict::violated});
      for (int user = 1; user <= static_cast<int>(timeline.header.size()); ++user) {
        html += "<td>" + (user == step.user ? escape_markup(show_step(step)) + mark : "") + "</td>";
      }
    }
    return html + "</tr></table></div>";
  }

  std::string operator()(const Paragraph& paragraph) const { return element("p", {paragraph.text}); }
};

std::string render(const std::vector<Block>& blocks) {
  std::string html;
  for (const auto& block : blocks) html += std::visit(HtmlWriter(), block) + "\n";
  return html;
}

}  // namespace

std::string to_html(const Report& report) {
  const Document document = compose(report);
  const Run none;
  const Run& first = report.runs.empty() ? none : report.runs[0];
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{title}</h1><p>{description}</p></header>
{lead}{footer}{charts}{details}</body>
</html>
)",
      fmt::arg("title",
               escape_markup(fmt::format("locktest {}: {}", command_names[index_of(report.command)], first.scenario))),
      fmt::arg("description", escape_markup(first.description)), fmt::arg("style", style),
      fmt::arg("lead", render(document.lead)), fmt::arg("footer", render(document.footer)),
      fmt::arg("charts", charts(report)), fmt::arg("details", render(document.details)));
}

}  // namespace locktest::report
