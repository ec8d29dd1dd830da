#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace locktest {

// A regular expression in Perl's syntax. Any thread may use it.
class Pattern {
 public:
  // Throws UsageError.
  explicit Pattern(const std::string& text);

  // What the first group matched, or with no group the whole match.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view text) const;

  [[nodiscard]] std::string replace(std::string_view text,
                                    const std::function<std::string(std::string_view)>& replacement) const;

 private:
  std::shared_ptr<void> code_;
};

}  // namespace locktest
