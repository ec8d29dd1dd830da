#include "redis/client.hpp"

#include <hiredis/hiredis.h>
#include <sys/socket.h>

#include "base/error.hpp"

namespace locktest::redis {
namespace {

constexpr timeval patience{8, 0};

redisContext* connect_to(const Endpoint& endpoint) {
  return endpoint.socket.empty() ? redisConnectWithTimeout(endpoint.host.c_str(), endpoint.port, patience)
                                 : redisConnectUnixWithTimeout(endpoint.socket.c_str(), patience);
}

Reply convert(const redisReply& reply) {
  Reply converted{.integer = reply.integer};
  if (reply.str != nullptr) converted.text.assign(reply.str, reply.len);
  for (size_t i = 0; i < reply.elements; ++i) converted.items.push_back(convert(*reply.element[i]));
  return converted;
}

}  // namespace

std::string Endpoint::address() const { return socket.empty() ? fmt::format("{}:{}", host, port) : socket; }

Endpoint parse_endpoint(std::string_view text) {
  if (text.starts_with("rediss://")) throw UsageError("--redis: TLS to Redis is not supported");
  if (text.starts_with("redis://")) text.remove_prefix(text.find("//") + 2);
  Endpoint endpoint;
  if (const char* password = std::getenv("REDISCLI_AUTH")) endpoint.password = password;
  if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
    const auto [user, password] = split_once(text.substr(0, at), ':');
    endpoint.password = password.value_or(user);
    if (password) endpoint.user = user;
    text.remove_prefix(at + 1);
  }
  if (text.starts_with('/')) {
    endpoint.socket = text;
    return endpoint;
  }
  if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
    endpoint.database = slash + 1 == text.size() ? 0 : parse_integer(text.substr(slash + 1)).value_or(-1);
    text = text.substr(0, slash);
  }
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  const auto port = colon == std::string_view::npos ? endpoint.port : parse_integer(text.substr(colon + 1));
  endpoint.host = text.substr(0, colon);
  std::erase_if(endpoint.host, [](char letter) { return letter == '[' || letter == ']'; });
  if (endpoint.host.empty() || endpoint.database < 0 || !port || *port < 1 || *port > UINT16_MAX) {
    throw UsageError("--redis takes host:port, :password@host:port or the path of a socket");
  }
  endpoint.port = static_cast<int>(*port);
  return endpoint;
}

Client::Client(const Endpoint& endpoint) : address_(endpoint.address()), context_(connect_to(endpoint), redisFree) {
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0) {
    throw EnvironmentError("cannot connect to Redis at {}: {}", address_, std::string(context_->errstr));
  }
  redisSetTimeout(context_.get(), patience);
  if (!endpoint.password.empty()) log_in(endpoint);
  if (endpoint.database != 0) call({"SELECT", std::to_string(endpoint.database)});
}

void Client::log_in(const Endpoint& endpoint) {
  try {
    if (endpoint.user.empty()) {
      call({"AUTH", endpoint.password});
    } else {
      call({"AUTH", endpoint.user, endpoint.password});
    }
  } catch (const EnvironmentError&) {
    throw EnvironmentError("Redis at {} did not accept the password", address_);  // its own words can repeat it
  }
}

Reply Client::call(const std::vector<std::string_view>& command) {
  std::vector<const char*> words;
  std::vector<size_t> lengths;
  for (const auto word : command) {
    words.push_back(word.data());
    lengths.push_back(word.size());
  }
  return take(redisCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(), lengths.data()));
}

Reply Client::receive() {
  redisSetTimeout(context_.get(), timeval{});
  void* reply = nullptr;
  redisGetReply(context_.get(), &reply);
  return take(reply);
}

void Client::sever() { shutdown(context_->fd, SHUT_RDWR); }

Reply Client::take(void* reply) {
  if (reply == nullptr) {
    throw EnvironmentError("Redis at {} went away or was silent for {}s: {}", address_, patience.tv_sec,
                           std::string(context_->errstr));
  }
  const std::unique_ptr<redisReply, void (*)(void*)> owned(static_cast<redisReply*>(reply), freeReplyObject);
  Reply converted = convert(*owned);
  if (owned->type == REDIS_REPLY_ERROR) {
    throw EnvironmentError("Redis at {} refused a command: {}", address_, converted.text);
  }
  return converted;
}

}  // namespace locktest::redis
