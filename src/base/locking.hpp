#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace locktest {

enum class Isolation : uint8_t { read_uncommitted, read_committed, repeatable_read, serializable };
enum class LockKind : uint8_t { named, redis, mutex };
// The last cannot be asked for: a search adds it where a pool was seen to lend a lock's connection to other requests.
enum class Fault : uint8_t { kill_holder, pause_holder, lose_commit_reply, share_lock };

constexpr std::array<std::string_view, 4> isolation_names{"read-uncommitted", "read-committed", "repeatable-read",
                                                          "serializable"};
constexpr std::array<std::string_view, 4> fault_names{"kill-holder", "pause-holder", "lose-commit-reply", "share-lock"};

// Takes "read-committed", "READ COMMITTED" and "READ_COMMITTED". Throws UsageError.
Isolation parse_isolation(std::string_view text);

// "REPEATABLE READ".
std::string isolation_sql(Isolation isolation);

// Throws UsageError.
Fault parse_fault(std::string_view name);

}  // namespace locktest
