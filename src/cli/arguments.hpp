#pragma once

#include <map>
#include <optional>
#include <string>

#include "mysql/endpoint.hpp"
#include "result/result.hpp"

namespace locktest::cli {

struct ServerArguments {
  mysql::ClientOptions client;
  bool ask_password = false;
  std::string defaults_file;
  std::string database;
  std::string redis;
  std::string mysqld;
  bool keep = false;

  [[nodiscard]] bool names_a_server() const {
    return client.contains("host") || client.contains("socket") || !defaults_file.empty();
  }
};

// Of --highest or --lowest. The answer is the passing value nearest to `far`.
struct Bounds {
  std::string name;
  int64_t safe = 0;
  int64_t far = 0;
};

// The command line, checked as far as it can be without the scenario.
struct Arguments {
  std::optional<std::string> answer;  // of a command that needs no server, such as --help or list

  std::string program;
  Command command = Command::run;
  Names scenarios;
  Names strategies;
  Names assignments;                      // "name=value"
  std::map<std::string, Names> settings;  // by the name of the SettingOption
  Names vary;
  std::optional<Bounds> bounds;
  int runs = 1;
  bool explore_after_load = true;
  bool prune = true;
  std::optional<int> preemptions;
  std::optional<std::string> schedule;
  ServerArguments server;
  std::string format = "text";
  std::map<std::string, std::string> exports;  // format and path
  Names expectations;
  Names thresholds;
};

// Throws UsageError.
Arguments parse_arguments(const Names& words);

}  // namespace locktest::cli
