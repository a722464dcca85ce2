#include "base/authorization.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include "base/text.hpp"

namespace spillway {

bool carries_token(std::string_view authorization, std::string_view token) {
  const std::string_view scheme = take_until(authorization, ' ');
  const bool basic = boost::iequals(scheme, "Basic");
  if (token.empty() || (!basic && !boost::iequals(scheme, "Token") && !boost::iequals(scheme, "Bearer"))) {
    return false;
  }

  const std::string credentials = basic ? from_base64(trim(authorization)) : std::string(trim(authorization));
  std::string_view after_user = credentials;
  take_until(after_user, ':');
  return same_secret(credentials, token) || same_secret(after_user, token);
}

}  // namespace spillway
