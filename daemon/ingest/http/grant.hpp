#pragma once

#include "config/config.hpp"
#include "ingest/http/request.hpp"
#include "ingest/http/url.hpp"

namespace spillway {

// The names of the databases that the sender of a request may write to.
class Grant {
 public:
  // Nothing if the listener wants a token, and the request carries none of its own.
  static std::optional<Grant> of(const RequestHead& head, const Parameters& parameters,
                                 const ListenerConfig& listener);
  static Grant unlimited();

  bool is_unlimited() const { return is_unlimited_; }
  // A `*` does not match a slash, or "*_a" would reach "team_b/policy_a".
  bool covers(std::string_view name) const;

 private:
  bool is_unlimited_ = false;
  std::vector<std::string> names_;
  std::vector<std::string> patterns_;
};

// Those of the listener's token files that are due to be read again. The caller must see to that.
std::vector<Secret> claim_due_tokens(const ListenerConfig& listener);

}  // namespace spillway
