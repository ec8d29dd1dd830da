#include "base/pattern.hpp"
#include "support/command.hpp"

// In the docs, a yaml block that opens with "# NAME.yaml" is a file. A "$ locktest" line in a console block, and a
// "run: locktest" line in a workflow, is a command. It must exit 0 or as its "# exit N" says, and print the lines shown
// below it, each up to a "...". Those that depend on timing are not compared.
namespace locktest::test {
namespace {

std::vector<fs::path> pages() {
  std::vector<fs::path> found{source_file("README.md")};
  for (const auto& entry : fs::directory_iterator(source_file("docs"))) {
    if (entry.path().extension() == ".md") found.push_back(entry.path());
  }
  return found;
}

bool is_stable(const std::string& line) {
  static const Pattern timing(
      R"(\d ?(m?s|/s)\b|a second|successes/s|\\ pool-size|^\S+ \S+ on \S+: .*\d requests|run\))");
  return !timing.find(line);
}

// The first release's docs share most commands with today's. Those that read no file are run once.
void run_command(const std::string& command, const Names& shown) {
  static std::map<std::string, std::string> outputs;
  const size_t note = command.find("# exit ");
  std::string& printed = outputs[command];
  if (printed.empty() || has(command, ".yaml")) {
    printed = one_line(expect(note == std::string::npos ? 0 : command.at(note + 7) - '0', command).out);
  }
  for (const auto& line : shown) {
    if (is_stable(line)) check_has(printed, one_line(line.substr(0, line.find("..."))));
  }
}

void run_examples(const std::vector<fs::path>& pages) {
  int commands = 0;
  for (const auto& page : pages) {
    const Names lines = split(read_file(page), '\n');
    for (auto line = lines.begin(); line + 1 != lines.end(); ++line) {
      if (*line == "```yaml") {
        REQUIRE(line[1].starts_with("# "));
        write_file(line[1].substr(2), join(Names(line + 1, std::find(line, lines.end(), "```")), "\n") + "\n");
      }
      for (const std::string_view prompt : {"$ ", "- run: ", "run: "}) {
        const std::string_view text = trim(*line);
        if (!text.starts_with(std::string(prompt) + "locktest ")) continue;
        const auto ends = [&](const std::string& next) {
          return prompt != "$ " || next.starts_with("```") || next.starts_with("$ ");
        };
        run_command(std::string(text.substr(prompt.size())),
                    Names(line + 1, std::find_if(line + 1, lines.end(), ends)));
        ++commands;
      }
    }
  }
  CHECK(commands > 10);
}

TEST_CASE("the commands and files that the docs show work") { run_examples(pages()); }

TEST_CASE("those of the first release still do") { run_examples({source_file("tests/cases/released.md")}); }

TEST_CASE("no field of the first release's JSON is gone") {
  const Json now = shell(
                       "locktest compare --strategy=named-naive,atomic --users=40 --rate=400 --threshold deadlock=0 "
                       "--expect named-naive=ok --format=json")
                       .json();
  for (const auto& field : split(trim(read_file(source_file("tests/expected/released-fields.txt"))), '\n')) {
    CAPTURE(field);
    CHECK(now.contains(Json::json_pointer(field)));
  }
}

TEST_CASE("every link between pages leads somewhere") {
  for (const auto& page : pages()) {
    const std::string text = read_file(page);
    for (size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
      const std::string target = text.substr(at + 2, text.find_first_of(")#", at) - at - 2);
      CAPTURE(target);
      CHECK((target.starts_with("http") || fs::exists(page.parent_path() / target)));
    }
  }
}

TEST_CASE("the reference names every option") {
  const std::string reference = read_file(source_file("docs/command-line.md"));
  for (const auto& word : split(one_line(expect(0, "locktest --help").out), ' ')) {
    const size_t dashes = word.find("--");
    if (dashes != std::string::npos) {
      check_has(reference, word.substr(dashes, word.find_first_of("=,", dashes) - dashes));
    }
  }
}

}  // namespace
}  // namespace locktest::test
