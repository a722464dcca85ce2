#pragma once

#include <string_view>

namespace spillway {

// Whether an Authorization header carries the token in any form that clients use: after `Token` or `Bearer`,
// perhaps as `user:token`, or as the password of `Basic`. Nothing carries an empty token.
bool carries_token(std::string_view authorization, std::string_view token);

}  // namespace spillway
