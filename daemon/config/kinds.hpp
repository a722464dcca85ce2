#pragma once

#include <fmt/format.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "base/time.hpp"

namespace spillway {

// How one kind of value is written. `parse` throws std::runtime_error with the cause.
template <class Value>
struct Kind {
  std::function<Value(const std::string&)> parse;
  std::function<std::string(const Value&)> print;
};

[[noreturn]] void reject_value(std::string_view text, std::string_view expected);

// Empty, or a question that names the closest of `known` if one is close.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& known);

Kind<std::string> text();
Kind<std::string> name_among(std::vector<std::string> names, std::string_view what);
Kind<bool> boolean();
Kind<std::uint64_t> number(std::uint64_t min, std::uint64_t max = 1'000'000'000);
Kind<std::uint64_t> bytes(std::uint64_t min, std::uint64_t max);
Kind<Millis> millis(Millis min);
Kind<unsigned> file_mode();
Kind<std::optional<unsigned>> group();

// Such as 64MiB.
std::string print_bytes(std::uint64_t count);

template <class Value>
Kind<Value> choice(const std::vector<Named<Value>>& table) {
  return {[table](const std::string& word) {
            if (const auto value = value_named(table, word)) return *value;
            std::vector<std::string_view> names(table.size());
            std::ranges::transform(table, names.begin(), &Named<Value>::name);
            reject_value(word, fmt::format("one of {}", fmt::join(names, ", ")));
          },
          [table](const Value& value) { return std::string(name_of(table, value)); }};
}

template <class Value>
Kind<std::optional<Value>> unlimited_or(const Kind<Value>& kind) {
  return {[kind](const std::string& word) {
            return word == "unlimited" ? std::nullopt : std::optional(kind.parse(word));
          },
          [kind](const std::optional<Value>& value) { return value ? kind.print(*value) : "unlimited"; }};
}

}  // namespace spillway
