#include "base/authorization.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include "base/text.hpp"

namespace spillway {

bool carries_token(std::string_view authorization, const Secret& token) {
  const std::string_view scheme = take_until(authorization, ' ');
  const bool basic = boost::iequals(scheme, "Basic");
  if (!token || (!basic && !boost::iequals(scheme, "Token") && !boost::iequals(scheme, "Bearer"))) {
    return false;
  }

  const std::string credentials = basic ? from_base64(trim(authorization)) : std::string(trim(authorization));
  std::string_view after_user = credentials;
  take_until(after_user, ':');
  const std::string expected = token.reveal();
  return same_secret(credentials, expected) || same_secret(after_user, expected);
}

}  // namespace spillway
