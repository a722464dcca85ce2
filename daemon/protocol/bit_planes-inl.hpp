// Highway's form of include guard: once for each instruction set.
#if defined(SPILLWAY_BIT_PLANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPILLWAY_BIT_PLANES_INL
#undef SPILLWAY_BIT_PLANES_INL
#else
#define SPILLWAY_BIT_PLANES_INL
#endif

#include "protocol/bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spillway::HWY_NAMESPACE {

// A block of text turned on its side: plane k holds bit k of every byte. Finding a character in the whole
// block then takes a few ANDs, most of them shared with other characters.
class BitPlanes {
 public:
  HWY_INLINE explicit BitPlanes(const char* block) {
    transpose(reinterpret_cast<const std::uint8_t*>(block));
  }

  // The bytes that equal `byte` in the bits that are set in `relevant`.
  template <char byte, unsigned relevant = 0xFF, int first = 0, int count = 8>
  HWY_INLINE Bits match() const {
    if constexpr (count > 1) {
      return match<byte, relevant, first, count / 2>() &
             match<byte, relevant, first + count / 2, count / 2>();
    } else if constexpr ((relevant >> first & 1) == 0) {
      return ~no_bits();
    } else {
      return (byte >> first & 1) != 0 ? planes_[first] : ~planes_[first];
    }
  }

  template <char letter>
  HWY_INLINE Bits either_case() const {
    return match<letter, 0xDF>();
  }
  HWY_INLINE Bits digit_below_8() const { return match<'0', 0xF8>(); }
  HWY_INLINE Bits digit() const { return digit_below_8() | match<'8', 0xFE>(); }
  HWY_INLINE Bits control() const { return match<'\0', 0xE0>(); }
  HWY_INLINE Bits non_ascii() const { return planes_[7]; }

  template <int distance>
  HWY_INLINE BitPlanes advanced(std::array<Advance<distance>, 8>& advance) const {
    BitPlanes moved = *this;
    HWY_UNROLL(8)
    for (std::size_t plane = 0; plane < 8; ++plane) moved.planes_[plane] = advance[plane](planes_[plane]);
    return moved;
  }

 private:
#if HWY_TARGET == HWY_SCALAR
  HWY_INLINE void transpose(const std::uint8_t* block) {
    for (std::size_t plane = 0; plane < 8; ++plane) {
      Word word = 0;
      for (std::size_t at = 0; at < word_bytes; ++at) word |= static_cast<Word>(block[at] >> plane & 1) << at;
      planes_[plane] = each_word(word);
    }
  }
#else
  HWY_INLINE void transpose(const std::uint8_t* block) {
    constexpr hn::Repartition<std::uint8_t, decltype(words)> bytes;
    std::array<hn::Vec<decltype(bytes)>, 8> rows{};
    HWY_UNROLL(8)
    for (std::size_t row = 0; row < 8; ++row) rows[row] = load_row(bytes, block + 16 * row);

    // Four perfect shuffles deal the bytes out, so that row k holds the k-th byte of every eight.
    HWY_UNROLL(4)
    for (int shuffle = 0; shuffle < 4; ++shuffle) {
      const auto before = rows;
      HWY_UNROLL(4)
      for (std::size_t row = 0; row < 4; ++row) {
        rows[2 * row] = hn::InterleaveLower(bytes, before[row], before[row + 4]);
        rows[2 * row + 1] = hn::InterleaveUpper(bytes, before[row], before[row + 4]);
      }
    }

    // Then bit j of row k trades places with bit k of row j.
    HWY_UNROLL(8)
    for (std::size_t row = 0; row < 8; ++row) planes_[row] = hn::BitCast(words, rows[row]);
    swap_bits<1>(0x5555555555555555);
    swap_bits<2>(0x3333333333333333);
    swap_bits<4>(0x0F0F0F0F0F0F0F0F);
  }

  // Shuffles stay within 16 bytes of a vector, so each 16 get their own 128 bytes of the block.
  template <class Lanes>
  static HWY_INLINE hn::Vec<Lanes> load_row(Lanes lanes, const std::uint8_t* from) {
    if constexpr (hn::MaxLanes(Lanes()) == 16) {
      return hn::LoadU(lanes, from);
    } else {
      constexpr hn::Half<Lanes> half;
      return hn::Combine(lanes, load_row(half, from + 8 * hn::MaxLanes(half)), load_row(half, from));
    }
  }

  template <int distance>
  HWY_INLINE void swap_bits(Word lower) {
    HWY_UNROLL(8)
    for (std::size_t row = 0; row < 8; ++row) {
      if ((row & distance) != 0) continue;
      const Bits differ =
          (hn::ShiftRight<distance>(planes_[row]) ^ planes_[row + distance]) & each_word(lower);
      planes_[row + distance] = planes_[row + distance] ^ differ;
      planes_[row] = planes_[row] ^ hn::ShiftLeft<distance>(differ);
    }
  }
#endif

  // The braces, here and on `rows`, avoid std::array's own constructor, which g++ does not compile for NEON.
  std::array<Bits, 8> planes_{};
};

}  // namespace spillway::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
