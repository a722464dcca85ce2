#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace spillway {

// A flaw that has one clear meaning, so that the line can be mended and kept.
enum class Flaw { empty_tag, not_finite, equals_in_tag, quote_in_string, not_utf8, nul, time_unit };

inline constexpr auto repair_descriptions = std::to_array<std::string_view>({
    "a tag with an empty value was removed",
    "a field that is NaN or infinite was removed",
    "an '=' in a tag value was escaped",
    "quotes inside a string were escaped",
    "bytes that are not UTF-8 were replaced with U+FFFD",
    "NUL bytes beside the line were removed",
    "a timestamp was read as s, ms or us, since it would land in 1970 as ns; set the precision",
});

struct Repair {
  Flaw flaw{};
  std::size_t column = 1;

  std::string_view description() const { return repair_descriptions.at(static_cast<std::size_t>(flaw)); }
};

}  // namespace spillway
