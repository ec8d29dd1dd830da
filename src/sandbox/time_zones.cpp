#include "sandbox/time_zones.hpp"

#include <boost/endian/conversion.hpp>
#include <fstream>
#include <map>

// MariaDB's packages without a service lack the program that does this.
namespace locktest::sandbox {
namespace {

namespace fs = std::filesystem;

struct Rows {
  Names zones;
  Names names;
  Names transitions;
  Names types;
};

// Reads the 64-bit block of a TZif file (RFC 8536).
bool add_zone(const fs::path& path, size_t id, Rows& rows) {
  std::ifstream file(path, std::ios::binary);
  const std::vector<unsigned char> bytes(std::istreambuf_iterator<char>(file), {});
  constexpr size_t header = 44;
  if (bytes.size() < header || !std::equal(bytes.begin(), bytes.begin() + 4, "TZif")) return false;
  const auto count = [&](size_t block, size_t field) -> size_t {
    return boost::endian::load_big_u32(&bytes[block + 20 + 4 * field]);
  };
  const size_t block =
      header + count(0, 0) + count(0, 1) + 8 * count(0, 2) + 5 * count(0, 3) + 6 * count(0, 4) + count(0, 5);
  if (bytes.size() < block + header) return false;
  const size_t times = count(block, 3);
  const size_t types = block + header + 9 * times;
  if (bytes.size() < types + 6 * count(block, 4)) return false;
  rows.zones.push_back(fmt::format("({}, 'N')", id));
  // The server takes few transitions, of 32 bits, and needs only the last one before 1970.
  const auto time_at = [&](size_t i) { return boost::endian::load_big_s64(&bytes[block + header + 8 * i]); };
  for (size_t i = 0; i < times && time_at(i) <= INT32_MAX; ++i) {
    if (i + 1 < times && time_at(i + 1) <= 0) continue;
    rows.transitions.push_back(fmt::format("({}, {}, {})", id, std::max<int64_t>(time_at(i), INT32_MIN + 1),
                                           bytes[block + header + 8 * times + i]));
  }
  for (size_t i = 0; i < count(block, 4); ++i) {
    rows.types.push_back(fmt::format("({}, {}, {}, {}, '')", id, i, boost::endian::load_big_s32(&bytes[types + 6 * i]),
                                     bytes[types + 6 * i + 4]));
  }
  return true;
}

}  // namespace

void load_time_zones(mysql::Server& server, const std::function<bool(const std::string& name)>& is_wanted) {
  const fs::path root = "/usr/share/zoneinfo";
  Rows rows;
  std::map<fs::path, size_t> ids;
  std::error_code ignored;
  for (const auto& entry : fs::recursive_directory_iterator(root, ignored)) {
    const std::string name = entry.path().lexically_relative(root).string();
    if (name.starts_with("right/") || name.starts_with("posix") || !entry.is_regular_file(ignored) ||
        !is_wanted(name)) {
      continue;
    }
    const auto [zone, is_new] = ids.try_emplace(fs::canonical(entry.path(), ignored), ids.size() + 1);
    if (is_new && !add_zone(zone->first, zone->second, rows)) continue;
    rows.names.push_back(fmt::format("({}, {})", mysql::quote_text(name), zone->second));
  }
  for (const auto& [table, values] : {std::pair{"time_zone", &rows.zones},
                                      {"time_zone_name", &rows.names},
                                      {"time_zone_transition", &rows.transitions},
                                      {"time_zone_transition_type", &rows.types}}) {
    if (values->empty()) continue;
    const mysql::Reply reply = server.ask(fmt::format("INSERT IGNORE INTO mysql.{} VALUES {}", table, join(*values)));
    if (reply.error) throw EnvironmentError("cannot load the time zones: {}", reply.error->text());
  }
}

}  // namespace locktest::sandbox
