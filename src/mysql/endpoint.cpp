#include "mysql/endpoint.hpp"

#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace locktest::mysql {
namespace {

namespace fs = std::filesystem;

std::string_view without_comment(std::string_view line) {
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    if (quote == 0 && line[i] == '#') return line.substr(0, i);
    if (quote != 0 && line[i] == '\\') {
      ++i;
    } else if (line[i] == quote) {
      quote = 0;
    } else if (quote == 0 && (line[i] == '"' || line[i] == '\'')) {
      quote = line[i];
    }
  }
  return line;
}

std::string unescape(std::string_view value) {
  if (value.size() > 1 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0]) {
    value = value.substr(1, value.size() - 2);
  }
  constexpr std::string_view escapes = "btnrs\\\"'";
  constexpr std::string_view meanings = "\b\t\n\r \\\"'";
  std::string text;
  for (size_t i = 0; i < value.size(); ++i) {
    const size_t escape =
        value[i] == '\\' && i + 1 < value.size() ? escapes.find(value[i + 1]) : std::string_view::npos;
    text += escape == std::string_view::npos ? value[i] : meanings[escape];
    if (escape != std::string_view::npos) ++i;
  }
  return text;
}

std::set<fs::path> included_files(std::string_view directive) {
  const auto [word, argument] = split_once(directive, ' ');
  const fs::path path = trim(argument.value_or(""));
  if (word != "!includedir") return {path};
  std::set<fs::path> files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(path, ignored)) {
    if (entry.path().extension() == ".cnf") files.insert(entry.path());
  }
  return files;
}

void read_into(ClientOptions& options, const fs::path& path, int depth) {
  constexpr int include_limit = 5;
  if (depth > include_limit) throw UsageError("{} is included more than {} files deep", path.string(), include_limit);
  bool ours = false;
  for (const auto& whole_line : split(read_text(path, 1), '\n')) {
    const std::string_view line = trim(without_comment(whole_line));
    if (line.starts_with("!include")) {
      for (const auto& file : included_files(line)) read_into(options, file, depth + 1);
    } else if (line.starts_with('[')) {
      ours = is_one_of(lower(trim(line.substr(1, line.find(']') - 1))),
                       {"client", "client-server", "client-mariadb", "mysql", "locktest"});
    } else if (ours && !line.starts_with(';')) {
      auto [name, value] = split_once(line, '=');
      std::replace(name.begin(), name.end(), '_', '-');
      if (name.starts_with("loose-")) name.erase(0, name.find('-') + 1);
      options[std::string(trim(name))] = unescape(trim(value.value_or("")));
    }
  }
}

// For the mysql client, localhost means the socket. Where there is none, TCP is tried.
std::string usual_socket() {
  if (const char* path = std::getenv("MYSQL_UNIX_PORT")) return path;
  std::error_code ignored;
  for (const char* path : {"/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock"}) {
    if (fs::is_socket(path, ignored)) return path;
  }
  return "";
}

SslMode parse_ssl_mode(std::string text) {
  const Names modes{"disabled", "preferred", "required", "verify_ca", "verify_identity"};
  std::replace(text.begin(), text.end(), '-', '_');
  const auto found = std::find(modes.begin(), modes.end(), lower(text));
  if (found == modes.end()) throw UsageError("'{}' is no ssl-mode{}", text, suggestion(text, modes));
  return static_cast<SslMode>(found - modes.begin());
}

}  // namespace

std::string Endpoint::address() const { return socket.empty() ? fmt::format("{}:{}", host, port) : socket; }

ClientOptions read_option_file(const fs::path& path) {
  ClientOptions options;
  read_into(options, path, 0);
  if (!options.contains("host") && !options.contains("socket") && !options.contains("user") &&
      !options.contains("password") && !options.contains("port")) {
    throw UsageError("{} has no [client] group with a host, socket, port, user or password", path.string());
  }
  return options;
}

Endpoint make_endpoint(const ClientOptions& options) {
  const auto get = [&](const std::string& name, const char* fallback = "") {
    const auto found = options.find(name);
    return found == options.end() ? std::string(fallback) : found->second;
  };
  const auto is_on = [&](const std::string& name) {
    return options.contains(name) && parse_switch(get(name)).value_or(true);
  };
  const char* password = std::getenv("MYSQL_PWD");
  Endpoint endpoint{.host = get("host", "localhost"),
                    .user = get("user", "root"),
                    .password = get("password", password == nullptr ? "" : password),
                    .ssl_ca = get("ssl-ca"),
                    .ssl_cert = get("ssl-cert"),
                    .ssl_key = get("ssl-key")};
  const auto port = parse_integer(get("port", "3306"));
  if (!port || *port < 1 || *port > UINT16_MAX) {
    throw UsageError("the port must be a number from 1 to 65535 (-P is the port, -p the password)");
  }
  endpoint.port = static_cast<unsigned>(*port);
  if (endpoint.host == "localhost" && lower(get("protocol")) != "tcp") {
    endpoint.socket = options.contains("socket") || options.contains("port") ? get("socket") : usual_socket();
  }

  // MariaDB's option files say the same in other words.
  if (is_on("ssl")) endpoint.ssl_mode = SslMode::required;
  if (!endpoint.ssl_ca.empty()) endpoint.ssl_mode = SslMode::verify_ca;
  if (is_on("ssl-verify-server-cert")) endpoint.ssl_mode = SslMode::verify_identity;
  if (options.contains("ssl-mode")) endpoint.ssl_mode = parse_ssl_mode(get("ssl-mode"));
  if (endpoint.ssl_mode >= SslMode::verify_ca && endpoint.ssl_ca.empty()) {
    throw UsageError("verifying the server's certificate needs --ssl-ca");
  }
  return endpoint;
}

}  // namespace locktest::mysql
