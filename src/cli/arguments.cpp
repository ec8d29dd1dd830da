#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

#include "cli/information.hpp"
#include "cli/setting_options.hpp"
#include "report/formats.hpp"
#include "scenario/catalogue.hpp"

namespace locktest::cli {
namespace {

constexpr const char* introduction =
    R"(Races users against a real MySQL under a locking strategy, and says whether the data stayed right.

Usage: locktest [COMMAND] [OPTIONS]

Commands:
  run          One strategy under load (the default)
  compare      Several strategies side by side
  sweep        The grid of every --vary, or the --highest or --lowest value that passes
  explore      Forces the orders of a few users, one by one
  list         The built-in scenarios and strategies
  show NAME    One of them as YAML to copy and edit
  completion   A completion script for bash or zsh
)";

constexpr const char* examples = R"(Examples:
  locktest --strategy=named-split --users=1200
  locktest compare --strategy=pessimistic,atomic,redis --runs=5
  locktest sweep --strategy=named-single --vary workers=4,8 --vary pool-size=4..10:2
  locktest sweep --strategy=named-single --workers=13 --lowest pool-size=1..64
  locktest explore --strategy=named-unpinned
  locktest show coupon > mine.yaml && locktest --scenario=mine.yaml
  locktest -h 127.0.0.1 -u tester -p --strategy=atomic --threshold 'p99<50ms'

With no -h, -S or --defaults-file, locktest starts a throw-away server and contacts nothing else.
Exit: 0 ok, 1 violated, 2 wrong command or scenario, 3 server or environment fault,
4 degraded or a gate missed, 5 inconclusive, 128+n a signal.)";

Names format_names() {
  Names names{"text"};
  for (const auto& format : report::formats) names.emplace_back(format.name);
  return names;
}

Bounds parse_bounds(const std::string& text, bool highest) {
  const auto [name, range] = split_once(text, '=');
  const size_t dots = range.value_or("").find("..");
  const auto low = dots == std::string::npos ? std::nullopt : parse_integer(range->substr(0, dots));
  const auto high = dots == std::string::npos ? std::nullopt : parse_integer(range->substr(dots + 2));
  if (!low || !high || *low < 0 || *low >= *high) {
    throw UsageError("--{} {}: write a name and a rising range of whole numbers, as in rate=50..2000",
                     highest ? "highest" : "lowest", text);
  }
  return highest ? Bounds{name, *low, *high} : Bounds{name, *high, *low};
}

// A second value would silently take the place of the first.
void refuse_repeats(const std::string& name, const Names& values) {
  if (is_one_of(name, {"--scenario", "--strategy", "--set", "--vary", "--fault", "--expect", "--threshold"})) return;
  if (std::set(values.begin(), values.end()).size() > 1) throw UsageError("{} is given twice; keep one", name);
}

class Parser {
 public:
  Parser() {
    app_.set_help_flag();
    app_.allow_extras();
    app_.add_option("COMMAND", words_)->group("");
    declare_work();
    declare_settings();
    declare_server();
    declare_output();
  }

  Arguments parse(const Names& words) {
    arguments_.program = words.at(0);
    Names rest = prepare(Names(words.begin() + 1, words.end()));
    std::reverse(rest.begin(), rest.end());
    try {
      app_.parse(rest);
    } catch (const CLI::ParseError& error) {
      throw UsageError("{}", error.what());
    }
    refuse_unknown_options();
    arguments_.answer = answer();
    if (!arguments_.answer) {
      check_command();
      check_server();
    }
    return arguments_;
  }

 private:
  // Calls `take` with each occurrence, in order.
  CLI::Option* option(const std::string& names, const std::string& type, const std::string& help,
                      const std::function<void(const std::string&)>& take) {
    const auto each = [names, take](const CLI::results_t& results) {
      refuse_repeats(split(names, ',').back(), results);
      for (const auto& text : results) {
        if (text.empty() && !names.ends_with("password")) {
          throw UsageError("{} was given an empty value", split(names, ',').back());
        }
        take(text);
      }
      return true;
    };
    return app_.add_option(names, each, help)
        ->type_name(type)
        ->group(group_)
        ->expected(1)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  void option(const std::string& names, const std::string& type, const std::string& help, std::string& target) {
    option(names, type, help, [&target](const std::string& text) { target = text; });
  }

  void option(const std::string& names, const std::string& type, const std::string& help, Names& target) {
    option(names, type, help, [&target](const std::string& text) { target.push_back(text); });
  }

  void flag(const std::string& name, const std::string& help, const std::function<void()>& set) {
    app_.add_flag_callback(name, set, help)->group(group_);
  }

  void declare_work() {
    group_ = "Work";
    option("--scenario", "NAME|FILE", "Built in, or your own YAML file (coupon)", arguments_.scenarios);
    option("--strategy", "A,B", "See 'locktest list' (named-split, or the scenario's first)",
           [this](const std::string& text) {
             for (const auto& name : split(text, ',')) arguments_.strategies.emplace_back(trim(name));
           });
    option("--set", "NAME=VALUE", "A parameter of the scenario", arguments_.assignments);
    option("--stock", "N", "Short for --set stock=N",
           [this](const std::string& text) { arguments_.assignments.push_back("stock=" + text); });
    option("--vary", "NAME=A,B", "An axis of a sweep; a range is 10..50:10", arguments_.vary);
    option("--highest", "NAME=A..B", "Sweep to the highest value that is ok and meets the gates",
           [this](const std::string& text) { arguments_.bounds = parse_bounds(text, true); });
    option("--lowest", "NAME=A..B", "Sweep to the lowest such value",
           [this](const std::string& text) { arguments_.bounds = parse_bounds(text, false); });
    option("--runs", "N", "Repeats of each setting (1)", [this](const std::string& text) {
      const auto runs = parse_integer(text);
      if (!runs || *runs < 1 || *runs > 10'000) {
        throw UsageError("--runs: '{}' is not a whole number from 1 to 10000", text);
      }
      arguments_.runs = static_cast<int>(*runs);
    });
  }

  void declare_settings() {
    for (const auto& setting : setting_options()) {
      group_ = setting.group;
      const auto take = [this, &setting](const std::string& text) {
        arguments_.settings[setting.name].push_back(text);
      };
      const Value usual = setting.show(Settings());
      if (setting.kind == SettingOption::Kind::flag) {
        flag("--" + setting.name, setting.help, [take] { take("true"); });
      } else {
        option("--" + setting.name, setting.type_name,
               setting.help + (usual.is_null() ? "" : " (" + usual.shown() + ")"), take);
      }
    }
    group_ = "Exploring";
    flag("--no-explore", "Leave out the search that follows a load run",
         [this] { arguments_.explore_after_load = false; });
    flag("--no-prune", "Also run orders that differ only in independent steps", [this] { arguments_.prune = false; });
    option("--preemptions", "N", "Only orders with at most so many", [this](const std::string& text) {
      if (parse_integer(text).value_or(0) < 1) {
        throw UsageError("--preemptions: '{}' is not a whole number from 1", text);
      }
      arguments_.preemptions = static_cast<int>(std::min<int64_t>(*parse_integer(text), 1'000'000));
    });
    option("--schedule", "TEXT", "Replay the order that a finding printed",
           [this](const std::string& text) { arguments_.schedule = text; });
  }

  void declare_server() {
    group_ = "Server";
    ServerArguments& server = arguments_.server;
    const auto client = [&](const std::string& names, const std::string& type, const std::string& help) {
      option(names, type, help, [&server, key = names.substr(names.find("--") + 2)](const std::string& text) {
        server.client[key] = text;
      });
    };
    client("-h,--host", "HOST", "Use this server, in a scratch database");
    client("-P,--port", "N", "Its port (3306)");
    client("-S,--socket", "PATH", "Use the server on this Unix socket");
    client("-u,--user", "NAME", "The account (root)");
    client("-p,--password", "TEXT", "Its password; asked for if left out; else MYSQL_PWD");
    option("-D,--database", "NAME", "An empty database, if the account may not create one", server.database);
    option("--defaults-file", "FILE", "Read these from a MySQL option file", server.defaults_file);
    client("--ssl-mode", "MODE", "DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY");
    client("--ssl-ca", "FILE", "The certificate authority to verify against");
    option("--redis", "HOST:PORT", "Use this Redis; :password@host:port, or REDISCLI_AUTH", server.redis);
    option("--mysqld", "PATH", "The program for the throw-away server", server.mysqld);
    flag("--keep", "Leave the scratch database on the server", [&server] { server.keep = true; });
  }

  void declare_output() {
    group_ = "Output";
    option("--format", "NAME", join(format_names()) + " (text)", arguments_.format);
    for (const auto& format : report::formats) {
      const std::string name(format.name);
      option("--export-" + name, "FILE", "Also write " + name,
             [this, name](const std::string& path) { arguments_.exports[name] = path; });
    }
    group_ = "Gates";
    option("--expect", "[STRATEGY=]VERDICT", "Exit 0 on this verdict, and fail on another", arguments_.expectations);
    option("--threshold", "TEST", "Such as 'p99<50ms', 'read.p99<5ms' or 'atomic:deadlock=0'", arguments_.thresholds);
    group_ = "Other";
    flag("--help", "Show this", [this] { words_ = {"help"}; });
    flag("--version", "Show the version", [this] { words_ = {"version"}; });
  }

  // CLI11 would take the next word as the value of "--name=" and of a bare -p.
  Names prepare(const Names& words) {
    if (words == Names{"-h"}) return {"--help"};
    Names prepared;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i];
      if (is_one_of(word, {"-p", "--password"}) && (i + 1 == words.size() || words[i + 1].starts_with('-'))) {
        arguments_.server.ask_password = true;
      } else if (word == "--password=" && i + 1 < words.size() && !words[i + 1].starts_with('-') &&
                 !contains(command_names, words[i + 1])) {
        throw UsageError("--password= is followed by a space; write the password right after the =");
      } else if (word.starts_with("--") && word.find('=') == word.size() - 1) {
        prepared.insert(prepared.end(), {word.substr(0, word.size() - 1), ""});
      } else {
        prepared.push_back(word);
      }
    }
    return prepared;
  }

  Names option_names() {
    Names names;
    for (const CLI::Option* each : app_.get_options()) {
      for (const auto& name : each->get_lnames()) names.push_back("--" + name);
    }
    return names;
  }

  // Only the name is repeated, since the value could be a password.
  void refuse_unknown_options() {
    for (const auto& word : app_.remaining()) {
      if (word == "--") continue;
      const std::string name = word.starts_with("--") ? split_once(word, '=').first : word.substr(0, 2);
      const auto nearest = near_name(name == "--threads" ? "--workers" : name, option_names());
      throw UsageError("there is no option {}; {}", name,
                       nearest && name.size() > 2 ? "did you mean " + *nearest + "?" : "see locktest --help");
    }
  }

  // Only the options are left to CLI11, which would run the other lines together.
  std::string help() {
    CLI::Formatter formatter;
    formatter.column_width(40);
    return fmt::format("{}{}\n{}\n", introduction, formatter.make_groups(&app_, CLI::AppFormatMode::Normal), examples);
  }

  std::optional<std::string> answer() {
    const std::string word = words_.empty() ? "run" : words_[0];
    Names commands(command_names.begin(), command_names.end());
    const auto command = std::find(commands.begin(), commands.end(), word);
    const bool runs_something = command != commands.end();
    if (runs_something) arguments_.command = static_cast<Command>(command - commands.begin());
    commands.insert(commands.end(), {"list", "show", "completion"});
    if (word == "help") return help();
    if (word == "version") return "locktest " LOCKTEST_VERSION "\n";
    if (!contains(commands, word)) {
      throw UsageError("there is no command '{}'{}", word,
                       word.ends_with("ml") ? "; a file is given as --scenario=" + word : suggestion(word, commands));
    }
    if (is_one_of(word, {"show", "completion"})) {
      if (words_.size() != 2) {
        throw UsageError("{} takes one name, as in 'locktest show coupon' or 'locktest completion bash'", word);
      }
      return word == "show" ? show_built_in(words_[1]) : completion_script(words_[1], commands, option_names());
    }
    if (words_.size() > 1) {
      throw UsageError("'{}' takes only options, such as --scenario=FILE and --strategy=NAME", word);
    }
    if (runs_something) return std::nullopt;
    return listing(arguments_.scenarios.empty() ? std::nullopt : std::optional(arguments_.scenarios[0]));
  }

  static void refuse_repeated_names(const std::string& option, const Names& assignments) {
    std::map<std::string, Names> by_name;
    for (const auto& text : assignments) by_name[split_once(text, '=').first].push_back(text);
    for (const auto& [name, texts] : by_name) refuse_repeats(fmt::format("{} {}", option, name), texts);
  }

  // The two ends are planned as a grid, which checks them and sizes the servers.
  void check_bounds() {
    if (!arguments_.bounds) return;
    if (!arguments_.vary.empty() || arguments_.strategies.size() > 1 ||
        app_.count("--highest") + app_.count("--lowest") > 1) {
      throw UsageError("--highest or --lowest sizes one value of one strategy, and goes without --vary");
    }
    const auto& [name, safe, far] = *arguments_.bounds;
    arguments_.vary = {fmt::format("{}={},{}", name, safe, far)};
  }

  void check_command() {
    const Command command = arguments_.command;
    const auto only_for = [&](bool allowed, const Names& options, std::string_view commands) {
      for (const auto& name : options) {
        if (!allowed && app_.count(name) > 0) throw UsageError("{} is for {}", name, commands);
      }
    };
    only_for(command == Command::sweep, {"--vary", "--highest", "--lowest"}, "'locktest sweep'");
    check_bounds();
    refuse_repeated_names("--set", arguments_.assignments);
    if (app_.count("--fault") > 0) refuse_repeated_names("--fault", arguments_.settings.at("fault"));
    only_for(command == Command::explore, {"--schedule", "--no-prune", "--preemptions"}, "'locktest explore'");
    Names load_options{"--runs", "--threshold", "--no-explore"};
    for (const auto& setting : setting_options()) {
      if (!setting.applies_to_explore) load_options.push_back("--" + setting.name);
    }
    only_for(command != Command::explore, load_options, "load runs, and would have no effect on explore");
    if (command == Command::sweep && arguments_.vary.empty()) {
      throw UsageError("a sweep needs an axis, such as --vary workers=8,16,32");
    }
    if ((command == Command::run || arguments_.schedule) && arguments_.strategies.size() > 1) {
      throw UsageError("this takes one strategy; 'locktest compare' runs several");
    }
    if (arguments_.scenarios.empty()) arguments_.scenarios = {"coupon"};
    if (command != Command::compare && arguments_.scenarios.size() > 1) {
      throw UsageError("--scenario is given twice; 'locktest compare' runs several");
    }
    if (std::set(arguments_.scenarios.begin(), arguments_.scenarios.end()).size() < arguments_.scenarios.size()) {
      throw UsageError("--scenario: a file is repeated; --runs repeats a scenario");
    }
    if (!contains(format_names(), arguments_.format)) {
      throw UsageError("--format: there is no format '{}'{}", arguments_.format,
                       suggestion(arguments_.format, format_names()));
    }
  }

  void check_server() {
    const ServerArguments& server = arguments_.server;
    if (server.names_a_server()) {
      if (!server.mysqld.empty()) {
        throw UsageError("--mysqld is for the throw-away server, but a running server is named too");
      }
      return;
    }
    if (server.client.contains("user") && parse_integer(server.client.at("user"))) {
      throw UsageError("--user is the database account; did you mean --users={}?", server.client.at("user"));
    }
    Names given = keys_of(server.client);
    if (server.ask_password) given.emplace_back("password");
    if (!server.database.empty()) given.emplace_back("database");
    if (server.keep) given.emplace_back("keep");
    if (!given.empty()) {
      throw UsageError("--{} is for a server of your own: name it with -h, -S or --defaults-file", given[0]);
    }
  }

  CLI::App app_{"", "locktest"};
  Arguments arguments_;
  Names words_;
  std::string group_;
};

}  // namespace

Arguments parse_arguments(const Names& words) { return Parser().parse(words); }

}  // namespace locktest::cli
