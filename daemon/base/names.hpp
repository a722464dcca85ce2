#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

namespace spillway {

// How users spell a value. A table of these serves both reading and printing.
template <class Value>
struct Named {
  std::string_view name;
  Value value;
};

template <class Table>
constexpr auto value_named(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Table::value_type::name);
  return found == table.end() ? std::nullopt : std::optional(found->value);
}

// The first spelling of a value that is in the table.
template <class Table, class Value>
constexpr std::string_view name_of(const Table& table, Value value) {
  return std::ranges::find(table, value, &Table::value_type::value)->name;
}

}  // namespace spillway
