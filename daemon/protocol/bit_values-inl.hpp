// Highway's form of include guard: once for each instruction set.
#if defined(SPILLWAY_BIT_VALUES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPILLWAY_BIT_VALUES_INL
#undef SPILLWAY_BIT_VALUES_INL
#else
#define SPILLWAY_BIT_VALUES_INL
#endif

#include "protocol/bit_planes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spillway::HWY_NAMESPACE {

// The readers in this file keep within one word. They may miss a good value, which is then checked on its
// own, but they never vouch for a bad one. A bit marks the first byte that has not been read yet.

HWY_INLINE Bits past(Bits from, Bits expected) {
  const Bits found = from & expected;
  return found + found;
}

HWY_INLINE Bits past_all(Bits from, Bits expected) {
  return without((from & expected) + expected, expected);
}

//     a=-1.25,b=7i
//       ^       ^    starts
//         ^      ^   whole
//            ^   ^   decimal
struct Numbers {
  HWY_INLINE Numbers(Bits value_starts, Bits digits, Bits minus, Bits point)
      : starts(value_starts), digit(digits) {
    Bits streak = digit & (digit + digit);  // Ends 2 digits in a row; then 4, 8 and 16.
    streak = streak & hn::ShiftLeft<2>(streak);
    streak = streak & hn::ShiftLeft<4>(streak);
    after_sixteen_digits = past(streak, hn::ShiftLeft<8>(streak));
    whole = without(past_all(starts | past(starts, minus), digit), after_sixteen_digits);
    decimal = whole | past_all(past(whole, point), digit);
  }

  // `-12`, `12.5` and `12i`, if too short to be out of range.
  HWY_INLINE Bits plain_ends(Bits letter_i) const { return decimal | past(whole, letter_i); }

  Bits starts, digit, after_sixteen_digits, whole, decimal;
};

// Two digits cannot take a short number out of range.
HWY_INLINE Bits exponent_ends(const Numbers& numbers, const BitPlanes& bytes) {
  const Bits e = past(numbers.decimal, bytes.either_case<'e'>());
  const Bits one_digit = past(e | past(e, bytes.match<'+'>() | bytes.match<'-'>()), numbers.digit);
  return one_digit | past(one_digit, numbers.digit);
}

// `12u`, and a time in nanoseconds such as `1700000000000000000i`.
HWY_INLINE Bits other_integer_ends(const Numbers& numbers, const BitPlanes& bytes) {
  const Bits without_sign = past_all(numbers.starts, numbers.digit);
  // No other value can start in the three bytes before sixteen digits, so all nineteen are one number's.
  const Bits nineteen_digits =
      without_sign & numbers.after_sixteen_digits & hn::ShiftLeft<19>(numbers.starts & bytes.digit_below_8());
  return past(without_sign & numbers.whole, bytes.match<'u'>()) | past(nineteen_digits, bytes.match<'i'>());
}

// `t`, `true`, `f` and `false`, with a first letter of either case.
HWY_INLINE Bits boolean_ends(Bits starts, const BitPlanes& bytes) {
  const Bits t = past(starts, bytes.either_case<'t'>());
  const Bits f = past(starts, bytes.either_case<'f'>());
  const Bits tru = past(past(t, bytes.match<'r'>()), bytes.match<'u'>());
  const Bits fals = past(past(past(f, bytes.match<'a'>()), bytes.match<'l'>()), bytes.match<'s'>());
  return t | f | past(tru | fals, bytes.match<'e'>());
}

// Reads each block twice, once as it is and once moved on by half a word. Any value of under 32 bytes is then
// whole in some word, which costs less than carrying each step of the reading from word to word.
class ValueChecker {
 public:
  // Those of `ends` that it cannot vouch for.
  HWY_INLINE Bits doubts(const BitPlanes& bytes, Bits starts, Bits ends) {
    const Bits minus = bytes.match<'-'>();
    const Bits point = bytes.match<'.'>();
    const Bits letter_i = bytes.match<'i'>();
    const Numbers aligned(starts, bytes.digit(), minus, point);
    const Numbers moved(starts_(starts), digit_(bytes.digit()), minus_(minus), point_(point));
    ends = without(ends, either(aligned.plain_ends(letter_i), moved.plain_ends(letter_i_(letter_i))));

    // Most texts hold nothing else. To go on looking once one does keeps this branch predictable.
    if (!seeks_others_ && !any(ends)) return ends;
    seeks_others_ = true;
    return without(ends, either(other_ends(aligned, bytes), other_ends(moved, bytes.advanced(planes_))));
  }

 private:
  static constexpr int half_word = 32;

  static HWY_INLINE Bits either(Bits aligned, Bits moved) {
    return aligned | hn::ShiftRight<half_word>(moved);
  }

  static HWY_INLINE Bits other_ends(const Numbers& numbers, const BitPlanes& bytes) {
    return exponent_ends(numbers, bytes) | other_integer_ends(numbers, bytes) |
           boolean_ends(numbers.starts, bytes);
  }

  Advance<half_word> starts_, digit_, minus_, point_, letter_i_;
  std::array<Advance<half_word>, 8> planes_;
  bool seeks_others_ = false;
};

}  // namespace spillway::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
