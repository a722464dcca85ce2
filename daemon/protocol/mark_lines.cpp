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

// Writes in groups of four, past the last bit if need be: a loop that stopped exactly would be mispredicted.
HWY_INLINE std::uint32_t* store_offsets(const Words& bits, std::size_t base, std::uint32_t* out) {
  HWY_UNROLL(4)
  for (std::size_t index = 0; index < block_words; ++index, base += word_bytes) {
    Word word = bits[index];
    std::uint32_t* const end = out + std::popcount(word);
    do {
      HWY_UNROLL(4)
      for (int step = 0; step < 4; ++step) {
        *out++ = static_cast<std::uint32_t>(base) + std::countr_zero(word);
        word &= word - 1;
      }
    } while (word != 0);
    out = end;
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
  Bits non_ascii = no_bits();
  std::size_t count = 0;
  std::size_t at = 0;
  std::size_t regular = 0;  // No byte before this one is at fault.
  for (; at == regular && at < text.size() && count + block_bytes + 4 <= marks.size(); at += block_bytes) {
    const char* block = &text[at];
    if (text.size() - at < block_bytes) {
      last_block.fill('\0');  // Irregular, which ends the loop.
      text.copy(last_block.data(), block_bytes, at);
      block = last_block.data();
    }
    const BitPlanes bytes(block);
    non_ascii = non_ascii | bytes.non_ascii();
    const BitGrammar::Verdict verdict = grammar.next(bytes);
    count = store_offsets(Words(verdict.marks), at, &marks[count]) - marks.data();
    regular = first_fault(verdict, text, at);
  }
  while (count > 0 && (marks[count - 1] >= regular || text[marks[count - 1]] != '\n')) --count;
  return {.marks = count, .next_is_irregular = regular < at, .is_ascii = !any(non_ascii)};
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
