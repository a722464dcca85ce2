#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "protocol/fields.hpp"

namespace spillway {

// The parts of a clean line, found when they are asked for. Names and values keep their escapes.
class Point {
 public:
  // With or without its newline.
  explicit Point(std::string_view line)
      : line_(line.substr(0, line.size() - (line.ends_with('\n') ? 1 : 0))) {}

  std::string_view measurement() const;
  std::optional<std::string_view> tag(std::string_view key) const;
  std::optional<ColumnType> type_of(std::string_view key) const;
  bool has_unsigned_field() const;
  std::int64_t time() const;

  // The same for lines of one series, whatever the order of their tags.
  std::uint64_t series_hash() const;
  // The same for lines that overwrite each other: those of one series and time.
  std::uint64_t hash() const;

 private:
  std::string_view line_;
};

}  // namespace spillway
