#include <random>

#include "proxy/conversation.hpp"
#include "support/check.hpp"

namespace locktest::test {
namespace {

using namespace std::string_literals;

// Whether the client sends each payload.
using Exchange = std::vector<std::pair<bool, std::string>>;

std::string ok_packet(char status) { return "\0\x01\x07"s + status + "\0\0\0"s; }
std::string column_packet() { return "\003def\0\0\0\005stock\0\x0c\x3f\0\x0b\0\0\0\x03\0\0\0\0\0"s; }
std::string end_packet() { return "\xfe\0\0\x02\0"s; }

Exchange login() {
  return {{false, "\n8.4\0\x2a\0\0\0"s + "12345678\0\xff\xf7\x21\x02\0\x0f\0"s + std::string(24, '\0')},
          {true, "\0\x82\0\0"s + std::string(28, '\0') + "me\0\0"s},
          {false, ok_packet(2)}};
}

Exchange query() {
  return {{true, "\003SELECT stock"}, {false, "\x01"},  {false, column_packet()}, {false, end_packet()},
          {false, "\0015"},           {false, "\0016"}, {false, end_packet()}};
}

Exchange prepared_write() {
  return {{true, "\026UPDATE t SET a = ?, b = '?' WHERE c = ?"},
          {false, "\0\x01\0\0\0\0\0\x02\0\0\0\0"s},
          {false, column_packet()},
          {false, column_packet()},
          {false, end_packet()},
          {true, "\x17\x01\0\0\0\0\x01\0\0\0\0\x01\x03\0\xfd\0\xff\xff\xff\xff\002ok"s},
          {false, ok_packet(3)}};
}

// The last SQL that was sent.
std::string follow(proxy::Conversation& conversation, const Exchange& exchange) {
  std::string sql;
  for (const auto& [from_client, payload] : exchange) {
    if (!from_client) {
      conversation.from_server(payload);
    } else if (const auto command = conversation.from_client(payload)) {
      sql = command->sql;
    }
  }
  return sql;
}

TEST_CASE("a conversation follows queries, prepared statements and errors") {
  proxy::Conversation conversation;
  follow(conversation, login());
  CHECK(conversation.id() == 42);
  CHECK(follow(conversation, query()) == "SELECT stock");
  CHECK(conversation.reply().count == 2);
  CHECK(show_fields(conversation.reply().row) == "stock = 5");
  CHECK_FALSE(conversation.in_transaction());
  CHECK(follow(conversation, prepared_write()) == "UPDATE t SET a = -1, b = '?' WHERE c = 'ok'");
  CHECK(conversation.reply().insert_id == 7);
  CHECK(conversation.in_transaction());
  follow(conversation, {{true, "\003COMMIT"}, {false, "\xff\xbd\x04#40001Deadlock"}});
  CHECK(conversation.reply().error == 1213);
}

TEST_CASE("a message is whole only with its last byte") {
  const std::string packet = proxy::packet_of("\003DO 1");
  for (size_t size = 0; size < packet.size(); ++size) CHECK(proxy::first_message(packet.substr(0, size)).length == 0);
  CHECK(proxy::first_message(packet + "more").length == packet.size());
}

TEST_CASE("damaged bytes are followed or refused as a protocol error") {
  Exchange whole = login();
  for (const Exchange& part : {query(), prepared_write()}) whole.insert(whole.end(), part.begin(), part.end());
  int refused = 0;
  for (unsigned seed = 0; seed < 20'000; ++seed) {
    std::minstd_rand random(seed * 7919 + 1);
    Exchange damaged = whole;
    for (int i = 0; i < 3; ++i) {
      std::string& payload = damaged[random() % damaged.size()].second;
      payload[random() % payload.size()] = static_cast<char>(random());
      if (random() % 4 == 0) payload.resize(1 + random() % payload.size());
    }
    try {
      proxy::Conversation conversation;
      follow(conversation, damaged);
    } catch (const proxy::ProtocolError&) {
      ++refused;
    }
  }
  CHECK(refused > 1000);
}

}  // namespace
}  // namespace locktest::test
