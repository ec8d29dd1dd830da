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

}  // namespace locktest::test
