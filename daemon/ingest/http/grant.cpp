#include "ingest/http/grant.hpp"

#include "base/authorization.hpp"
#include "base/text.hpp"
#include "protocol/line_filter.hpp"

namespace spillway {

std::optional<Grant> Grant::of(const RequestHead& head, const Parameters& parameters,
                               const ListenerConfig& listener) {
  const auto carries = [&](const Secret& token) {
    const std::string expected = token.cached();
    return carries_token(head.authorization, expected) || same_secret(parameters["p"], expected);
  };
  Grant grant;
  if (!listener.token && listener.tokens.empty()) {
    grant.is_unlimited_ = true;
  } else if (listener.token && carries(listener.token)) {
    grant.is_unlimited_ = !listener.token_is_confined;
    grant.names_ = listener.databases;
  }
  for (const TokenConfig& token : listener.tokens) {
    if (carries(token.secret)) grant.patterns_.append_range(token.databases);
  }
  if (std::ranges::contains(grant.patterns_, "*")) grant.is_unlimited_ = true;
  if (!grant.is_unlimited_ && grant.names_.empty() && grant.patterns_.empty()) return std::nullopt;
  return grant;
}

Grant Grant::unlimited() {
  Grant grant;
  grant.is_unlimited_ = true;
  return grant;
}

bool Grant::covers(std::string_view name) const {
  const auto matches = [&](const std::string& pattern) {
    return std::ranges::count(pattern, '/') == std::ranges::count(name, '/') &&
           Pattern(pattern).matches(name);
  };
  return is_unlimited_ || std::ranges::contains(names_, name) || std::ranges::any_of(patterns_, matches);
}

std::vector<Secret> claim_due_tokens(const ListenerConfig& listener) {
  std::vector<Secret> due;
  if (listener.token.claim_refresh()) due.push_back(listener.token);
  for (const TokenConfig& token : listener.tokens) {
    if (token.secret.claim_refresh()) due.push_back(token.secret);
  }
  return due;
}

}  // namespace spillway
