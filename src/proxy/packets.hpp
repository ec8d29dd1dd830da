#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "base/value.hpp"

// The encodings of MySQL's client protocol.
namespace locktest::proxy {

class ProtocolError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A message, which takes several packets from 16 MB on.
struct Message {
  size_t length = 0;         // in bytes on the wire; 0 if it has not all come
  std::string_view payload;  // of its first packet
};

Message first_message(std::string_view bytes);

// As one packet that opens an exchange.
std::string packet_of(std::string_view payload);

// Reads a payload from the front. Each call throws ProtocolError at its end.
class Reader {
 public:
  explicit Reader(std::string_view payload) : rest_(payload) {}

  std::string_view bytes(uint64_t count);
  uint64_t integer(size_t width);
  uint64_t packed_integer();
  std::string_view packed_text() { return bytes(packed_integer()); }
  // A value of the binary protocol, by its type with the unsigned flag in the high byte.
  Value binary_value(uint16_t type);
  // One of the text protocol.
  Value text_value();

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  Value temporal(bool has_date);

  std::string_view rest_;
};

}  // namespace locktest::proxy
