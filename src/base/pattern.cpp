#include "base/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "base/error.hpp"

namespace locktest {

Pattern::Pattern(const std::string& text) {
  int error = 0;
  size_t offset = 0;
  pcre2_code* code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), 0, &error, &offset, nullptr);
  if (code == nullptr) {
    std::array<char, 200> message{};
    pcre2_get_error_message(error, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
    throw UsageError("'{}' is no regular expression: {}", text, message.data());
  }
  code_ = std::shared_ptr<pcre2_code>(code, pcre2_code_free);
}

std::optional<std::string_view> Pattern::find(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(pcre2_match_data_create(2, nullptr),
                                                                             pcre2_match_data_free);
  const int groups = pcre2_match(static_cast<const pcre2_code*>(code_.get()),
                                 reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()), text.size(), 0, 0,
                                 match.get(), nullptr);
  if (groups < 0) return std::nullopt;
  const size_t* ends = pcre2_get_ovector_pointer(match.get());
  if (groups != 1 && ends[2] != PCRE2_UNSET) ends += 2;
  return text.substr(ends[0], ends[1] - ends[0]);
}

std::string Pattern::replace(std::string_view text,
                             const std::function<std::string(std::string_view)>& replacement) const {
  std::string replaced;
  for (auto match = find(text); match && !match->empty(); match = find(text)) {
    replaced.append(text.data(), match->data()).append(replacement(*match));
    text.remove_prefix(static_cast<size_t>(match->data() - text.data()) + match->size());
  }
  return replaced.append(text);
}

}  // namespace locktest
