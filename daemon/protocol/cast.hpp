#pragma once

#include "base/byte_buffer.hpp"
#include "protocol/fields.hpp"

namespace spillway {

// Appends a valid field value as a float, an integer or a string. False if it holds no such value: a cast
// never turns 21.7 into 21, or a word into 0.
[[nodiscard]] bool cast_value(std::string_view value, ColumnType to, ByteBuffer& out);

}  // namespace spillway
