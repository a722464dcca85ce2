#pragma once

#include <string_view>

#include "base/secret.hpp"

namespace spillway {

// Whether an Authorization header carries the token in any form that clients use: after `Token` or `Bearer`,
// perhaps as `user:token`, or as the password of `Basic`.
bool carries_token(std::string_view authorization, const Secret& token);

}  // namespace spillway
