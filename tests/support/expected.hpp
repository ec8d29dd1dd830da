#pragma once

#include <fstream>

#include "support/command.hpp"

namespace locktest::test {

// Compares with a file of tests/expected. With LOCKTEST_TEST_ACCEPT set, it writes that file instead.
inline void check_expected(const std::string& name, const std::string& text) {
  const fs::path path = source_file("tests/expected/" + name);
  if (std::getenv("LOCKTEST_TEST_ACCEPT") != nullptr) std::ofstream(path) << text;
  CHECK(text == read_file(path));
}

// Runs each "# expect: ARGUMENTS -> VERDICT" of the folder's scenarios, by the command that is made of its arguments.
inline void check_expectations(const std::string& folder,
                               const std::function<std::string(const std::string&)>& command_for) {
  int count = 0;
  for (const auto& file : fs::directory_iterator(source_file(folder))) {
    for (const auto& line : file.path().extension() == ".yaml" ? split(read_file(file.path()), '\n') : Names()) {
      constexpr std::string_view mark = "# expect: ";
      if (!line.starts_with(mark)) continue;
      const size_t arrow = line.rfind(" -> ");
      const std::string arguments =
          fmt::format("{} --format=json --scenario={}", line.substr(mark.size(), arrow - mark.size()),
                      shell_word(file.path().string()));
      const Finished finished = shell(command_for(arguments));
      INFO(arguments << '\n' << finished.err);
      CHECK(finished.run()["verdict"] == line.substr(arrow + 4));
      ++count;
    }
  }
  CHECK(count > 5);
}

}  // namespace locktest::test
