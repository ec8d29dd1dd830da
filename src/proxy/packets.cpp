#include "proxy/packets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace locktest::proxy {
namespace {

constexpr size_t header_length = 4;
constexpr size_t longest_payload = 0xFFFFFF;

Value text_or_bytes(std::string_view data) {
  const bool binary =
      std::any_of(data.begin(), data.end(), [](char byte) { return static_cast<unsigned char>(byte) < 9; });
  return {binary ? Value::Type::bytes : Value::Type::text, std::string(data)};
}

}  // namespace

Message first_message(std::string_view bytes) {
  Message message;
  for (size_t size = longest_payload; size == longest_payload; message.length += header_length + size) {
    if (bytes.size() < message.length + header_length) return {};
    size = Reader(bytes.substr(message.length)).integer(3);
    if (bytes.size() < message.length + header_length + size) return {};
    if (message.length == 0) message.payload = bytes.substr(header_length, size);
  }
  return message;
}

std::string packet_of(std::string_view payload) {
  std::string packet(header_length, '\0');
  for (size_t i = 0; i < 3; ++i) packet[i] = static_cast<char>(payload.size() >> (8 * i));
  return packet.append(payload);
}

std::string_view Reader::bytes(uint64_t count) {
  if (count > rest_.size()) throw ProtocolError("a packet ends too soon");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

uint64_t Reader::integer(size_t width) {
  const std::string_view data = bytes(width);
  uint64_t value = 0;
  for (size_t i = width; i-- > 0;) value = value << 8 | static_cast<unsigned char>(data[i]);
  return value;
}

uint64_t Reader::packed_integer() {
  const uint64_t first = integer(1);
  return first == 0xFC ? integer(2) : first == 0xFD ? integer(3) : first == 0xFE ? integer(8) : first;
}

Value Reader::text_value() {
  if (!rest_.starts_with('\xFB')) return text_or_bytes(packed_text());
  bytes(1);
  return {};
}

// Trailing parts that are zero are left out.
Value Reader::temporal(bool has_date) {
  std::string padded(packed_text());
  padded.resize(12);
  Reader parts(padded);
  const uint64_t first = parts.integer(has_date ? 2 : 1);
  const uint64_t second = parts.integer(has_date ? 1 : 4);
  const std::string lead = has_date     ? fmt::format("{:04}-{:02}-{:02} ", first, second, parts.integer(1))
                           : first != 0 ? "-"
                                        : "";
  const uint64_t hours = parts.integer(1) + (has_date ? 0 : second * 24);
  const uint64_t minutes = parts.integer(1);
  const uint64_t seconds = parts.integer(1);
  const uint64_t micros = parts.integer(4);
  return Value::of_text(fmt::format("{}{:02}:{:02}:{:02}{}", lead, hours, minutes, seconds,
                                    micros == 0 ? "" : fmt::format(".{:06}", micros)));
}

Value Reader::binary_value(uint16_t type) {
  const auto whole = [&](size_t width) -> Value {
    const uint64_t bits = integer(width);
    const size_t spare = 64 - 8 * width;
    return {Value::Type::exact,
            (type & 0x8000) != 0 ? std::to_string(bits) : std::to_string(static_cast<int64_t>(bits << spare) >> spare)};
  };
  switch (type & 0xFF) {
    case 1:  // TINY
      return whole(1);
    case 2:   // SHORT
    case 13:  // YEAR
      return whole(2);
    case 3:  // LONG
    case 9:  // INT24
      return whole(4);
    case 8:  // LONGLONG
      return whole(8);
    case 4:  // FLOAT
      return {Value::Type::exact, fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(integer(4))))};
    case 5:  // DOUBLE
      return {Value::Type::exact, fmt::format("{}", std::bit_cast<double>(integer(8)))};
    case 6:  // NULL
      return {};
    case 7:   // TIMESTAMP
    case 10:  // DATE
    case 12:  // DATETIME
      return temporal(true);
    case 11:  // TIME
      return temporal(false);
    default:
      return text_or_bytes(packed_text());
  }
}

}  // namespace locktest::proxy
