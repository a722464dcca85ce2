#include "protocol/mark_lines.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "protocol/bit_grammar.hpp"
#include "protocol/value.hpp"

// Highway includes this file again for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "protocol/mark_lines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillway::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr std::size_t word_bytes = 64;

constexpr Bits below_first(Bits bits) {
  return ~bits & (bits - 1);
}

// The bytes from `low` to `high`. Bytes are signed here, so those beyond ASCII are negative.
template <std::int8_t low, std::int8_t high = low>
HWY_INLINE Bits find(const char* word) {
  const hn::CappedTag<std::int8_t, word_bytes> lanes;
  Bits found = 0;
  HWY_UNROLL(4)
  for (std::size_t at = 0; at < word_bytes; at += hn::Lanes(lanes)) {
    const auto bytes = hn::LoadU(lanes, reinterpret_cast<const std::int8_t*>(word + at));
    Bits bits = 0;
    auto* into = reinterpret_cast<std::uint8_t*>(&bits);
    if constexpr (low == high) {
      hn::StoreMaskBits(lanes, hn::Eq(bytes, hn::Set(lanes, low)), into);
    } else {
      // Wrapping moves the range to the very bottom, where one comparison is enough.
      const auto moved = hn::Add(bytes, hn::Set(lanes, static_cast<std::int8_t>(-128 - low)));
      hn::StoreMaskBits(lanes, hn::Lt(moved, hn::Set(lanes, high - low - 127)), into);
    }
    found |= bits << at;
  }
  return found;
}

HWY_INLINE ByteClasses classify(const char* word) {
  return {.newline = find<'\n'>(word),
          .space = find<' '>(word),
          .comma = find<','>(word),
          .equals = find<'='>(word),
          .quote = find<'"'>(word),
          .backslash = find<'\\'>(word),
          .digit = find<'0', '9'>(word),
          .minus = find<'-'>(word),
          .point = find<'.'>(word),
          .letter_i = find<'i'>(word),
          .control = find<0, ' ' - 1>(word),
          .non_ascii = find<-128, -1>(word)};
}

// Writes in groups of eight, past the last mark if need be: a loop that stopped exactly would be
// mispredicted.
HWY_INLINE void store_offsets(Bits marks, std::size_t base, std::uint32_t* out) {
  do {
    HWY_UNROLL(8)
    for (int index = 0; index < 8; ++index) {
      *out++ = static_cast<std::uint32_t>(base + std::countr_zero(marks));
      marks &= marks - 1;
    }
  } while (marks != 0);
}

// Booleans, exponents, unsigned and long numbers are checked one by one.
HWY_INLINE Bits first_bad_value(const BitGrammar::Verdict& verdict, std::string_view text, std::size_t base) {
  for (Bits ends = verdict.unusual_ends & below_first(verdict.irregular); ends != 0; ends &= ends - 1) {
    if (!ends_in_tidy_value(text.substr(0, base + std::countr_zero(ends)))) return ends;
  }
  return 0;
}

MarkedLines mark_lines(std::string_view text, std::span<std::uint32_t> marks) {
  BitGrammar grammar;
  std::array<char, word_bytes> last_word{};  // Its zeros are irregular, which ends the loop.
  std::size_t stored = 0;
  std::size_t whole = 0;
  Bits non_ascii = 0;
  for (std::size_t at = 0; at < text.size() && stored + word_bytes <= marks.size(); at += word_bytes) {
    const char* word = text.data() + at;
    if (text.size() - at < word_bytes) {
      std::memcpy(last_word.data(), word, text.size() - at);
      word = last_word.data();
    }
    const ByteClasses bytes = classify(word);
    BitGrammar::Verdict verdict = grammar.next(bytes);
    if (verdict.unusual_ends != 0) verdict.irregular |= first_bad_value(verdict, text, at);
    non_ascii |= bytes.non_ascii;

    store_offsets(verdict.marks, at, &marks[stored]);
    const Bits newlines = verdict.newlines & below_first(verdict.irregular);
    const std::size_t through_last =
        stored + std::popcount(verdict.marks << (std::countl_zero(newlines) & 63));
    whole = newlines != 0 ? through_last : whole;
    stored += std::popcount(verdict.marks);
    if (verdict.irregular != 0) break;
  }
  return {whole, non_ascii == 0};
}

}  // namespace
}  // namespace spillway::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillway {

HWY_EXPORT(mark_lines);

MarkedLines mark_lines(std::string_view text, std::span<std::uint32_t> marks) {
  return HWY_DYNAMIC_DISPATCH(mark_lines)(text, marks);
}

}  // namespace spillway
#endif
