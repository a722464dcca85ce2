#pragma once

#include <optional>
#include <string_view>

namespace spillway {

// The verdict on a field value that is not a string.
struct ValueCheck {
  std::string_view fault;                   // Empty for a good value.
  std::optional<std::size_t> missing_zero;  // Where `.5` or `1.` needs a zero for every server to read it.
};

ValueCheck check_value(std::string_view value);

// NaN or infinity, as the usual languages print them.
bool is_not_finite(std::string_view value);

// Whether the text ends in `key=` and an unquoted value that is good as it stands.
bool ends_in_tidy_value(std::string_view fields);

}  // namespace spillway
