#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <utility>

namespace spillway {

// Why a line will not be delivered.
enum class Reason {
  invalid,
  too_long,
  truncated,
  filtered,
  edit_failed,
  buffer_full,
  rejected,
  retries_exhausted,
  expired,
  corrupt,
  series_limit,
  purged,
};

inline constexpr std::array listener_reasons{Reason::invalid, Reason::too_long, Reason::truncated,
                                             Reason::filtered, Reason::edit_failed};
inline constexpr std::array database_reasons{Reason::buffer_full, Reason::rejected, Reason::retries_exhausted,
                                             Reason::expired,     Reason::corrupt,  Reason::series_limit,
                                             Reason::purged};

template <class Value>
struct ByReason : std::array<Value, listener_reasons.size() + database_reasons.size()> {
  constexpr Value& operator[](Reason reason) { return this->at(std::to_underlying(reason)); }
  constexpr const Value& operator[](Reason reason) const { return this->at(std::to_underlying(reason)); }
};

inline constexpr ByReason<std::string_view> reason_names{
    {"invalid", "too_long", "truncated", "filtered", "edit_failed", "buffer_full", "rejected",
     "retries_exhausted", "expired", "corrupt", "series_limit", "purged"}};

using SkipCounts = ByReason<std::uint64_t>;

inline std::uint64_t total(const SkipCounts& counts) {
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

}  // namespace spillway
