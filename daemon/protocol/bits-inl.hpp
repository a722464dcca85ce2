// Highway's form of include guard: once for each instruction set.
#if defined(SPILLWAY_BITS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPILLWAY_BITS_INL
#undef SPILLWAY_BITS_INL
#else
#define SPILLWAY_BITS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

// One bit for each byte of a block of text, held in a vector and treated as one long number whose lowest bit
// is the first byte. The classes here carry what leaves one block into the next.
HWY_BEFORE_NAMESPACE();
namespace spillway::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Word = std::uint64_t;
constexpr hn::CappedTag<Word, 8> words;
constexpr std::size_t word_bytes = 64;
constexpr std::size_t block_words = hn::MaxLanes(words);
constexpr std::size_t block_bytes = block_words * word_bytes;

using Bits = hn::Vec<decltype(words)>;

// The same bits in memory.
struct Words : std::array<Word, block_words> {
  Words() = default;
  HWY_INLINE explicit Words(Bits bits) { hn::StoreU(bits, words, data()); }
  HWY_INLINE Bits bits() const { return hn::LoadU(words, data()); }
};

HWY_INLINE Bits each_word(Word word) {
  return hn::Set(words, word);
}

HWY_INLINE Bits no_bits() {
  return each_word(0);
}

HWY_INLINE Bits operator~(Bits bits) {
  return bits ^ each_word(~Word{0});
}

HWY_INLINE Bits without(Bits bits, Bits unwanted) {
  return hn::AndNot(unwanted, bits);
}

HWY_INLINE bool any(Bits bits) {
  return !hn::AllTrue(words, bits == no_bits());
}

// One bit for each lane.
template <class Lanes>
HWY_INLINE Word to_flags(Lanes lanes, hn::Mask<Lanes> mask) {
  Word flags = 0;
  hn::StoreMaskBits(lanes, mask, reinterpret_cast<std::uint8_t*>(&flags));
  return flags;
}

// A word of all ones for each bit that is set.
HWY_INLINE Bits from_flags(Word flags) {
  return hn::VecFromMask(words, hn::LoadMaskBits(words, reinterpret_cast<const std::uint8_t*>(&flags)));
}

HWY_INLINE Word top_bits(Bits bits) {
  constexpr hn::RebindToSigned<decltype(words)> numbers;
  return to_flags(numbers, hn::BitCast(numbers, bits) < hn::Zero(numbers));
}

// Moves bits up to a word on. What enters is the end of the block before.
template <int distance>
HWY_INLINE Bits slide(Bits block_before, Bits bits) {
#if HWY_TARGET == HWY_AVX2  // Its general shuffle is slow, and whole bytes need none.
  if constexpr (distance % 8 == 0) {
    const Bits half_before = hn::ConcatLowerUpper(words, bits, block_before);
    return hn::CombineShiftRightBytes<16 - distance / 8>(words, bits, half_before);
#else
  if constexpr (distance == 64) {
    const Bits word_before = hn::Iota(words, block_words - 1) & each_word(block_words - 1);
    const Bits wanted = hn::IfThenElse(hn::FirstN(words, block_words - 1), bits, block_before);
    return hn::TableLookupLanes(wanted, hn::IndicesFromVec(words, word_before));
#endif
  } else {
    return hn::ShiftLeft<distance>(bits) | hn::ShiftRight<64 - distance>(slide<64>(block_before, bits));
  }
}

// Moves bits `distance` bytes on.
template <int distance = 1>
class Advance {
 public:
  // As if the byte before the text had its bit set.
  HWY_INLINE void prime() { before_.back() = Word{1} << 63; }

  HWY_INLINE Bits operator()(Bits bits) {
    const Bits before = before_.bits();
    before_ = Words(bits);
    return slide<distance>(before, bits);
  }

 private:
  Words before_{};  // Only some of Highway's vectors would start as zeros.
};

// Follows each start over the bytes that `belong`, by letting a carry ripple through them. The byte before a
// start must not belong.
//     belong  .1111..11.
//     starts  .1........
//     span    .1111.....
//     end     .....1....
class Run {
 public:
  struct Extent {
    Bits span, end;
  };

  HWY_INLINE Extent operator()(Bits starts, Bits belong) {
    const Bits sum = add(belong, starts & belong);
    return {belong & ~sum, (sum | starts) & ~belong};
  }

 private:
  // Between the words, carries ripple in the same way: through those that are all ones.
  HWY_INLINE Bits add(Bits left, Bits right) {
    const Bits sum = left + right;
    const Word overflowed = top_bits(left & ~sum);
    const Word all_ones = to_flags(words, sum == each_word(~Word{0}));
    const Word entering = ((overflowed << 1 | carry_) + all_ones) ^ all_ones;
    carry_ = entering >> block_words;
    return sum - from_flags(entering);
  }

  Word carry_ = 0;
};

// A quicker Run, whose carries go no further than the next word.
class ShortRun {
 public:
  struct Extent {
    Bits end;
    Bits lost;  // The last byte of a word that a run went right through.
  };

  HWY_INLINE Extent operator()(Bits starts, Bits belong) {
    const Bits sum = belong + (starts & belong);
    const Bits total = sum + carry_(hn::ShiftRight<63>(without(belong, sum)));
    return {without(total | starts, belong), without(sum, total) & each_word(Word{1} << 63)};
  }

 private:
  Advance<64> carry_;
};

// From each odd mark up to, but without, the next.
//     marks   .1..1.1.1.
//     result  .111..11..
class Between {
 public:
  HWY_INLINE Bits operator()(Bits marks) {
    HWY_UNROLL(6)
    for (int distance = 1; distance < 64; distance *= 2) marks = marks ^ hn::ShiftLeftSame(marks, distance);
    Word starts_inside = top_bits(marks) << 1 | carry_;
    HWY_UNROLL(4)
    for (Word distance = 1; distance <= block_words; distance *= 2) {
      starts_inside ^= starts_inside << distance;
    }
    carry_ = starts_inside >> block_words & 1;
    return marks ^ from_flags(starts_inside);
  }

  HWY_INLINE bool is_open() const { return carry_ != 0; }

 private:
  Word carry_ = 0;
};

}  // namespace spillway::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
