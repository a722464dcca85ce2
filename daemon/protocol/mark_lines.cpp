#include "protocol/mark_lines.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "protocol/value.hpp"

// Vectors whose size is known only at run time cannot be members of a class.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
// Highway includes this file again for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "protocol/mark_lines.cpp"
#include <hwy/foreach_target.h>

#include "protocol/bit_grammar-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spillway::HWY_NAMESPACE {
namespace {

// The bytes from `low` to `high`.
template <std::int8_t low, std::int8_t high = low>
HWY_INLINE Word find(const char* word) {
  constexpr hn::CappedTag<std::int8_t, word_bytes> lanes;
  Word found = 0;
  HWY_UNROLL(4)
  for (std::size_t at = 0; at < word_bytes; at += hn::Lanes(lanes)) {
    const auto bytes = hn::LoadU(lanes, reinterpret_cast<const std::int8_t*>(word + at));
    if constexpr (low == high) {
      found |= to_flags(lanes, bytes == hn::Set(lanes, low)) << at;
    } else {
      // Wrapping moves the range to the very bottom, where one comparison is enough.
      const auto moved = bytes + hn::Set(lanes, static_cast<std::int8_t>(-128 - low));
      found |= to_flags(lanes, moved < hn::Set(lanes, high - low - 127)) << at;
    }
  }
  return found;
}

HWY_INLINE ByteClasses classify(const char* block) {
  ByteClasses bytes;
  for (std::size_t index = 0; index < block_words; ++index) {
    const char* word = block + index * word_bytes;
    bytes.newline[index] = find<'\n'>(word);
    bytes.space[index] = find<' '>(word);
    bytes.comma[index] = find<','>(word);
    bytes.equals[index] = find<'='>(word);
    bytes.quote[index] = find<'"'>(word);
    bytes.backslash[index] = find<'\\'>(word);
    bytes.digit[index] = find<'0', '9'>(word);
    bytes.minus[index] = find<'-'>(word);
    bytes.point[index] = find<'.'>(word);
    bytes.letter_i[index] = find<'i'>(word);
    bytes.control[index] = find<0, ' ' - 1>(word);
  }
  return bytes;
}

// Writes in groups of eight, past the last bit if need be: a loop that stopped exactly would be mispredicted.
HWY_INLINE std::uint32_t* store_offsets(Bits bits, std::size_t base, std::uint32_t* out) {
  for (Word word : Words(bits)) {
    std::uint32_t* const end = out + std::popcount(word);
    do {
      HWY_UNROLL(8)
      for (int index = 0; index < 8; ++index) {
        *out++ = static_cast<std::uint32_t>(base + std::countr_zero(word));
        word &= word - 1;
      }
    } while (word != 0);
    out = end;
    base += word_bytes;
  }
  return out;
}

// The offset of the first fault in the block at `base`, or else of its end.
HWY_INLINE std::size_t first_fault(const BitGrammar::Verdict& verdict, std::string_view text,
                                   std::size_t base) {
  if (!any(verdict.irregular | verdict.unusual_ends)) return base + block_bytes;
  const Words irregular(verdict.irregular);
  const Words unusual_ends(verdict.unusual_ends);
  for (std::size_t index = 0; index < block_words; ++index, base += word_bytes) {
    for (Word doubts = irregular[index] | unusual_ends[index]; doubts != 0; doubts &= doubts - 1) {
      const int bit = std::countr_zero(doubts);
      // Booleans, exponents, unsigned and long numbers are checked one by one.
      if ((irregular[index] >> bit & 1) != 0 || !ends_in_tidy_value(text.substr(0, base + bit))) {
        return base + bit;
      }
    }
  }
  return base;
}

MarkedLines mark_lines(std::string_view text, std::span<std::uint32_t> marks) {
  BitGrammar grammar;
  std::array<char, block_bytes> last_block;
  std::size_t count = 0;
  std::size_t at = 0;
  std::size_t regular = 0;  // No byte before this one is at fault.
  for (; at == regular && at < text.size() && count + block_bytes + 8 <= marks.size(); at += block_bytes) {
    const char* block = &text[at];
    if (text.size() - at < block_bytes) {
      last_block.fill('\0');  // Irregular, which ends the loop.
      text.copy(last_block.data(), block_bytes, at);
      block = last_block.data();
    }
    const BitGrammar::Verdict verdict = grammar.next(classify(block));
    count = store_offsets(verdict.marks, at, &marks[count]) - marks.data();
    regular = first_fault(verdict, text, at);
  }
  while (count > 0 && (marks[count - 1] >= regular || text[marks[count - 1]] != '\n')) --count;
  return {count, regular < at};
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
