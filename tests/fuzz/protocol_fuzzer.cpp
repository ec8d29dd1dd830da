// Feeds any bytes to the proxy's state machine, as messages from both ends. docs/architecture.md has the command.
#include "proxy/conversation.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace locktest::proxy;
  std::string rest(data, data + size);
  Conversation conversation;
  try {
    first_message(rest);
    // The first byte of each message says who sends it, and its length.
    while (!rest.empty()) {
      const auto head = static_cast<uint8_t>(rest[0]);
      std::vector<char> payload(rest.begin() + 1, rest.begin() + std::min<ptrdiff_t>(1 + head / 2, std::ssize(rest)));
      rest.erase(0, 1 + payload.size());
      if (head % 2 == 1) {
        conversation.from_client({payload.data(), payload.size()});
        continue;
      }
      if (conversation.id() == 0) Conversation::mask_greeting(payload.data(), payload.size());
      conversation.from_server({payload.data(), payload.size()});
    }
  } catch (const ProtocolError&) {
    // Refusing is as good an answer as any.
  }
  return 0;
}
