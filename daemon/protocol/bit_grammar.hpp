#pragma once

#include <cstdint>

namespace spillway {

// One bit for each of 64 bytes. The first byte is the lowest bit.
using Bits = std::uint64_t;

struct ByteClasses {
  Bits newline, space, comma, equals, quote, backslash, digit, minus, point, letter_i, control, non_ascii;
};

// The grammar of regular lines, checked for 64 bytes at once and without a branch. A regular line is valid
// line protocol in its tidiest form. Whatever is irregular is left to the Parser, valid or not.
class BitGrammar {
 public:
  struct Verdict {
    Bits irregular;
    Bits newlines;
    // The delimiters of the series, and the ends of the fields and of the line:
    //     cpu,host=a n=1i,up=true,load=0.5 1700000000\n
    //        ^    ^ ^                     ^          ^
    Bits marks;
    // The ends of values that need a closer look: above, the comma after `true`.
    Bits unusual_ends;
  };

  // Takes the words of a text in order, from the start of a line.
  [[gnu::always_inline]] Verdict next(const ByteClasses& bytes) {
    const Bits escaped = escaped_by(bytes.backslash);
    const Bits quote = bytes.quote & ~escaped;
    const Bits in_string = between(quote);
    const Bits literal = escaped | in_string;
    const Bits newline = bytes.newline;
    const Bits space = bytes.space & ~literal;
    const Bits comma = bytes.comma & ~literal;
    const Bits equals = bytes.equals & ~literal;
    const Bits gap = space | newline;
    const Bits delimiter = gap | comma | equals;
    Bits irregular =
        (bytes.control & ~newline) | (newline & literal) | (bytes.backslash & escaped & ~in_string);

    // The three sections.
    const Bits line_start = after_newline_(newline);
    const auto [series, series_end] = series_(line_start, ~gap);
    const Bits fields_start = after_series_(series_end);
    const Bits fields_end = fields_(fields_start, ~gap).end;
    const Bits time_start = after_fields_(fields_end & space);
    irregular |= (series_end & ~space) | (time_(time_start, bytes.digit).end & ~newline);

    // No token is empty, and exactly the keys end at an equals sign.
    const Bits token_start = after_delimiter_(delimiter);
    const Bits key_start = after_comma_(comma) | fields_start;
    irregular |= (token_start & delimiter) | (key_(key_start, ~delimiter).end ^ equals);

    // A string is a whole field value.
    const Bits value_start = after_equals_(equals & ~series);
    const Bits string_end = after_string_(quote & ~in_string);
    irregular |= (quote & in_string & ~value_start) | (string_end & ~delimiter);

    const Bits value_end = (comma & ~series) | fields_end;
    const Bits unusual_end = value_end & ~string_end & ~short_number_ends(value_start, bytes);
    return {irregular, newline, ((comma | equals) & series) | gap, unusual_end};
  }

 private:
  // Moves bits `distance` bytes on, into the next word if need be.
  template <unsigned distance = 1>
  struct Advance {
    Bits carried = 0;
    Bits operator()(Bits bits) {
      const Bits moved = bits << distance | carried;
      carried = bits >> (64 - distance);
      return moved;
    }
  };

  // Follows each start over the bytes that `belong`, by letting a carry ripple through them.
  //     belong  .1111..11.
  //     starts  .1........
  //     span    .1111.....
  //     end     .....1....
  struct Run {
    struct Extent {
      Bits span, end;
    };
    Bits carry = 0;
    Extent operator()(Bits starts, Bits belong) {
      Bits sum = 0;
      // A run that the last word left open goes on from the first byte, like one that starts there.
      starts |= carry;
      carry = __builtin_add_overflow(belong, starts & belong, &sum) ? 1 : 0;
      return {belong & ~sum, (sum | starts) & ~belong};
    }
  };

  // Where `-12`, `12.5` and `12i` end, if too short to be out of range.
  [[gnu::always_inline]] Bits short_number_ends(Bits value_start, const ByteClasses& bytes) {
    const Bits digits_start = (value_start | after_minus_(value_start & bytes.minus)) & bytes.digit;
    const auto [whole, any_whole_end] = whole_(digits_start, bytes.digit);
    Bits streak = by_1_(whole);  // Follows 1 digit; then 3, 7 and 15 in a row.
    streak &= by_2_(streak & whole);
    streak &= by_4_(streak & whole);
    streak &= by_8_(streak & whole);
    const Bits whole_end = any_whole_end & ~streak;
    const Bits fraction_start = after_point_(whole_end & bytes.point) & bytes.digit;
    return whole_end | fraction_(fraction_start, bytes.digit).end | after_suffix_(whole_end & bytes.letter_i);
  }

  // The bytes that follow an odd number of backslashes. Subtracting a run from the odd positions leaves its
  // length's parity in the bit after it.
  Bits escaped_by(Bits backslash) {
    constexpr Bits odd = 0xAAAAAAAAAAAAAAAA;
    const Bits may_escape = backslash & ~escape_carry_;
    const Bits code = ((may_escape << 1 | odd) - may_escape) ^ odd;
    const Bits escaped = code ^ (backslash | escape_carry_);
    escape_carry_ = (code & backslash) >> 63;
    return escaped;
  }

  // From each opening quote up to, but without, its closing one.
  Bits between(Bits quotes) {
#pragma GCC unroll 6
    for (unsigned distance = 1; distance < 64; distance *= 2) quotes ^= quotes << distance;
    quotes ^= string_carry_;
    string_carry_ = 0 - (quotes >> 63);
    return quotes;
  }

  Bits escape_carry_ = 0;
  Bits string_carry_ = 0;
  Advance<> after_newline_{1}, after_delimiter_{1};
  Advance<> after_series_, after_fields_, after_comma_, after_equals_, after_string_;
  Advance<> after_minus_, after_point_, after_suffix_, by_1_;
  Advance<2> by_2_;
  Advance<4> by_4_;
  Advance<8> by_8_;
  Run series_, fields_, time_, key_, whole_, fraction_;
};

}  // namespace spillway
