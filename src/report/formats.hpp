#pragma once

#include <array>
#include <string>
#include <vector>

#include "report/document.hpp"

namespace locktest::report {

struct Look {
  bool colour = false;
  size_t width = 120;
  bool is_terminal = false;  // a script that reads a pipe wants each row on one line
};

std::string to_text(const Report& report, const Look& look);
std::string to_text(const std::vector<Block>& blocks, const Look& look);

std::string to_json(const Report& report);
std::string to_csv(const Report& report);
std::string to_markdown(const Report& report);
std::string to_junit(const Report& report);
std::string to_html(const Report& report);

struct Format {
  std::string_view name;
  std::string (*render)(const Report&);
};

// Each gives an --export option and a value of --format.
constexpr std::array<Format, 5> formats{
    {{"json", to_json}, {"csv", to_csv}, {"markdown", to_markdown}, {"junit", to_junit}, {"html", to_html}}};

}  // namespace locktest::report
