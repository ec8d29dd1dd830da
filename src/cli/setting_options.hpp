#pragma once

#include <functional>
#include <string>
#include <vector>

#include "subject/settings.hpp"

namespace locktest::cli {

// An option that shapes a run. This one declaration serves the command line, --help, --vary and the reports.
struct SettingOption {
  enum class Kind : uint8_t { value, flag, repeatable };

  std::string name;
  std::string group;
  std::string type_name;
  std::string help;
  std::function<void(Settings&, const std::string&)> parse;
  std::function<Value(const Settings&)> show;
  bool applies_to_explore = true;
  Kind kind = Kind::value;
};

const std::vector<SettingOption>& setting_options();
const SettingOption* find_setting_option(std::string_view name);

// Throws a UsageError that names the option.
void apply(const SettingOption& option, const std::string& text, Settings& settings);

Fields show_settings(const Settings& settings, bool for_explore);

}  // namespace locktest::cli
