#include "ingest/http/url.hpp"

#include "base/text.hpp"

namespace spillway {
namespace {

std::string unescape(std::string_view text, char plus_means) {
  std::string plain;
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool may_be_escape = text.front() == '%' && text.size() >= 3;
    if (const auto byte = may_be_escape ? to_integer<std::uint8_t>(text.substr(1, 2), 16) : std::nullopt) {
      plain += static_cast<char>(*byte);
      text.remove_prefix(2);
    } else {
      plain += text.front() == '+' ? plus_means : text.front();
    }
  }
  return plain;
}

}  // namespace

Parameters::Parameters(std::string_view encoded) {
  while (!encoded.empty()) {
    std::string_view value = take_until(encoded, '&');
    const std::string_view name = take_until(value, '=');
    if (!name.empty()) values_.emplace_back(unescape(name, ' '), unescape(value, ' '));
  }
}

std::string_view Parameters::operator[](std::string_view name) const {
  const auto found = std::ranges::find(values_, name, &decltype(values_)::value_type::first);
  return found == values_.end() ? std::string_view() : found->second;
}

RequestUrl::RequestUrl(std::string_view target) : query(target) {
  std::string_view encoded = take_until(query, '?');
  if (const std::size_t scheme = encoded.find("://"); scheme < encoded.find('/')) {
    encoded.remove_prefix(std::min(encoded.find('/', scheme + 3), encoded.size()));
  }
  path = unescape(encoded, '+');
}

}  // namespace spillway
