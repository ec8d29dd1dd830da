#include "cli/setting_options.hpp"

namespace locktest::cli {
namespace {

using namespace std::chrono_literals;

struct Access {
  std::string type_name;
  std::function<void(Settings&, const std::string&)> parse;
  std::function<Value(const Settings&)> show;
};

Value shown(Duration duration) { return Value::of_text(format_duration(duration)); }
Value shown(std::optional<Duration> duration) { return duration ? shown(*duration) : Value{}; }

template <class Integer>
Access integer(Integer Settings::*field, int64_t low, int64_t high) {
  return {"N",
          [=](Settings& settings, const std::string& text) {
            settings.*field = static_cast<Integer>(parse_bounded(text, low, high));
          },
          [=](const Settings& settings) { return Value::of(settings.*field); }};
}

template <class Field>
Access duration(Field Settings::*field, Duration low, Duration high = forever, Duration step = 1ns) {
  const auto parse = [=](Settings& settings, const std::string& text) {
    const Duration value = parse_duration(text);
    if (value < low) throw UsageError("it must be at least {}", format_duration(low));
    if (value > high) throw UsageError("'{}' is past the limit of {}", text, format_duration(high));
    if (value % step != Duration::zero()) {
      throw UsageError("the server counts it in steps of {}", format_duration(step));
    }
    settings.*field = value;
  };
  return {"TIME", parse, [=](const Settings& settings) { return shown(settings.*field); }};
}

Access users() {
  Access access = integer(&Settings::users, 1, 1'000'000'000);
  access.parse = [parse = access.parse](Settings& settings, const std::string& text) {
    parse(settings, text);
    settings.users_given = true;
  };
  return access;
}

Access isolation() {
  return {"LEVEL", [](Settings& settings, const std::string& text) { settings.isolation = parse_isolation(text); },
          [](const Settings& settings) {
            return settings.isolation ? Value::of_text(std::string(isolation_names[index_of(*settings.isolation)]))
                                      : Value{};
          }};
}

Access rate() {
  const auto parse = [](Settings& settings, const std::string& text) {
    constexpr double slowest = 0.01;
    constexpr double fastest = 1e6;
    const auto value = parse_number(text.ends_with("/s") ? text.substr(0, text.size() - 2) : text);
    if (!value || *value < slowest || *value > fastest) {
      throw UsageError("'{}' is not a rate from {} to {:.0f} a second", text, slowest, fastest);
    }
    settings.rate = *value;
  };
  return {"N", parse, [](const Settings& settings) {
            return settings.rate > 0 ? Value::guess(fmt::format("{}", settings.rate)) : Value{};
          }};
}

void add_fault(Faults& faults, const std::string& text) {
  const auto [name, value] = split_once(text, '=');
  const Fault fault = parse_fault(name);
  const auto [chance, length] = split_once(value.value_or("1"), ':');
  const bool pauses = fault == Fault::pause_holder;
  const auto probability = parse_number(chance);
  if (!probability || *probability < 0 || *probability > 1 || (length && !pauses)) {
    throw UsageError("give a probability from 0 to 1, as in {}=0.01{}", name, pauses ? ":500ms" : "");
  }
  faults.chances[index_of(fault)] = *probability;
  faults.lacks_chance |= !value;
  if (length) faults.pause = parse_duration(*length);
}

Access row_count() {
  const auto parse = [](Settings& settings, const std::string& text) {
    if (!is_one_of(text, {"matched", "changed"})) throw UsageError("'{}' is neither matched nor changed", text);
    settings.counts_changed_rows = text == "changed";
  };
  return {"WHICH", parse, [](const Settings& settings) {
            return Value::of_text(settings.counts_changed_rows ? "changed" : "matched");
          }};
}

Access faults() {
  const auto parse = [](Settings& settings, const std::string& text) {
    for (const auto& part : text == "none" ? Names() : split(text, ',')) add_fault(settings.faults, part);
  };
  const auto show = [](const Settings& settings) {
    Names parts;
    for (const Fault fault : settings.faults.asked_for()) {
      const std::string length = fault == Fault::pause_holder ? ":" + format_duration(settings.faults.pause) : "";
      parts.push_back(
          fmt::format("{}={}{}", fault_names[index_of(fault)], settings.faults.chances[index_of(fault)], length));
    }
    return parts.empty() ? Value{} : Value::of_text(join(parts, ","));
  };
  return {"NAME=P", parse, show};
}

Access real_time() {
  const auto parse = [](Settings& settings, const std::string& text) {
    const auto on = parse_switch(text);
    if (!on) throw UsageError("'{}' is neither true nor false", text);
    settings.real_time = *on;
  };
  return {"", parse, [](const Settings& settings) { return Value::of_switch(settings.real_time); }};
}

std::vector<SettingOption> declare() {
  using Kind = SettingOption::Kind;
  constexpr int64_t most_threads = 10'000;
  constexpr bool load_only = false;
  std::vector<SettingOption> options;
  std::string group;
  const auto add = [&](const char* name, const char* help, Access access, bool applies_to_explore = true,
                       Kind kind = Kind::value) {
    options.push_back({name, group, access.type_name, help, std::move(access.parse), std::move(access.show),
                       applies_to_explore, kind});
  };

  group = "Work";
  add("users", "Requests in all; 2 for explore", users());
  add("workers", "Threads that serve them", integer(&Settings::workers, 1, most_threads), load_only);
  add("seed", "Decides variables, arrivals and faults", integer(&Settings::seed, 0, INT64_MAX));
  add("time-limit", "Real time for one run; 60s for explore", duration(&Settings::time_limit, 1ms));

  group = "Application";
  add("pool-size", "Connections in the main pool", integer(&Settings::pool_size, 1, most_threads));
  add("lock-pool-size", "Connections in the lock pool", integer(&Settings::lock_pool_size, 1, most_threads));
  add("pool-timeout", "Wait for a connection; 0 is no limit", duration(&Settings::pool_timeout, {}));
  add("lock-timeout", "Wait for a named, Redis or mutex lock", duration(&Settings::lock_timeout, {}));
  add("lease", "Length of a Redis lease", duration(&Settings::lease, 1ms), load_only);
  add("row-lock-timeout", "Wait for a row lock; else the server's",
      duration(&Settings::row_lock_timeout, 1s, forever, 1s));
  add("isolation", "Such as read-committed; else the server's", isolation());
  add("instances", "Copies of the application, each with its own pools", integer(&Settings::instances, 1, 1000));

  group = "Conditions";
  add("rate", "Poisson arrivals a second, whether or not a worker is free", rate(), load_only);
  add("duration", "Send requests for this long", duration(&Settings::duration, 1ms), load_only);
  add("latency", "Round-trip time added to each MySQL and Redis call", duration(&Settings::latency, {}, 1s), load_only);
  add("fault", "kill-holder=P, pause-holder=P:LENGTH or lose-commit-reply=P", faults(), true, Kind::repeatable);
  add("real-time", "Sit through idle waits instead of skipping them", real_time(), load_only, Kind::flag);
  group = "Application";
  add("row-count", "What a write counts: matched or changed rows", row_count());
  return options;
}

}  // namespace

const std::vector<SettingOption>& setting_options() {
  static const std::vector<SettingOption> options = declare();
  return options;
}

const SettingOption* find_setting_option(std::string_view name) {
  for (const auto& option : setting_options()) {
    if (option.name == name) return &option;
  }
  return nullptr;
}

void apply(const SettingOption& option, const std::string& text, Settings& settings) try {
  option.parse(settings, text);
} catch (const UsageError& error) {
  throw UsageError("--{}: {}", option.name, error.what());
}

Fields show_settings(const Settings& settings, bool for_explore) {
  Fields fields;
  for (const auto& option : setting_options()) {
    if (option.applies_to_explore || !for_explore) fields.emplace_back(option.name, option.show(settings));
  }
  return fields;
}

}  // namespace locktest::cli
