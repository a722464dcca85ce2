#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "protocol/fields.hpp"

// As the configuration gives them: without escapes, and with `*` for any run of characters.
namespace spillway {

// The lines that a route or an edit is for. In each list, one pattern must match.
struct LineMatch {
  std::vector<std::string> measurements;  // Empty for all.
  std::map<std::string, std::vector<std::string>> tags;
};

struct EditRule {
  LineMatch match;
  std::vector<std::string> drop_tags;
  std::vector<std::string> drop_fields;
  std::map<std::string, ColumnType> casts;
};

inline constexpr auto cast_names = std::to_array<Named<ColumnType>>({
    {"float", ColumnType::floating},
    {"integer", ColumnType::integer},
    {"string", ColumnType::string},
});

}  // namespace spillway
