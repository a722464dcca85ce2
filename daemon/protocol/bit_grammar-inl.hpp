// Highway's form of include guard: once for each instruction set.
#if defined(SPILLWAY_BIT_GRAMMAR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPILLWAY_BIT_GRAMMAR_INL
#undef SPILLWAY_BIT_GRAMMAR_INL
#else
#define SPILLWAY_BIT_GRAMMAR_INL
#endif

#include <utility>

#include "protocol/bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spillway::HWY_NAMESPACE {

struct ByteClasses {
  Words newline, space, comma, equals, quote, backslash, digit, minus, point, letter_i, control;
};

struct Quoting {
  Bits literal;  // Escaped, or in a string.
  Bits opening;
  Bits after_closing;
  Bits irregular;  // Two backslashes in a name, which servers read differently.
};

// Finds the strings and the escapes.
class QuotingFinder {
 public:
  HWY_INLINE Quoting next(Bits any_quote, Bits backslash) {
    // Most text has neither, and this is the longest chain of steps that wait for each other.
    const bool had_some = std::exchange(has_some_, any(any_quote | backslash));
    if (!has_some_ && !had_some && !in_string_.is_open()) return {no_bits(), no_bits(), no_bits(), no_bits()};

    const Bits after_backslash = after_backslash_(backslash);
    const Bits escaped = after_odd_run(backslash, backslash & ~after_backslash);
    const Bits quote = any_quote & ~escaped;
    const Bits in_string = in_string_(quote);
    return {.literal = escaped | in_string,
            .opening = quote & in_string,
            .after_closing = after_closing_(quote & ~in_string),
            .irregular = backslash & after_backslash & ~in_string};
  }

 private:
  // A run has an odd length if it starts at an even offset and ends at an odd one, or the other way round.
  HWY_INLINE Bits after_odd_run(Bits backslash, Bits starts) {
    const Bits even = each_word(0x5555555555555555);
    return (from_even_(starts & even, backslash).end & ~even) |
           (from_odd_(starts & ~even, backslash).end & even);
  }

  Advance<> after_backslash_, after_closing_;
  Run from_even_, from_odd_;
  Between in_string_;
  bool has_some_ = false;
};

// `-12`, `12.5` and `12i`, if too short to be out of range.
class ShortNumbers {
 public:
  HWY_INLINE Bits ends(Bits starts, const ByteClasses& bytes) {
    const Bits digit = bytes.digit.bits();
    const Bits any_whole_end =
        whole_((starts | after_minus_(starts & bytes.minus.bits())) & digit, digit).end;
    Bits streak = digit & by_1_(digit);  // Ends 2 digits in a row; then 4, 8 and 16.
    streak = streak & by_2_(streak);
    streak = streak & by_4_(streak);
    streak = streak & by_8_(streak);
    const Bits whole_end = any_whole_end & ~after_streak_(streak);
    const Bits fraction_end = fraction_(after_point_(whole_end & bytes.point.bits()) & digit, digit).end;
    return whole_end | fraction_end | after_suffix_(whole_end & bytes.letter_i.bits());
  }

 private:
  Advance<> after_minus_, after_point_, after_suffix_, after_streak_, by_1_;
  Advance<2> by_2_;
  Advance<4> by_4_;
  Advance<8> by_8_;
  Run whole_, fraction_;
};

// The grammar of regular lines, checked for a block at once. A regular line is valid line protocol in its
// tidiest form. Whatever is irregular is left to the Parser, valid or not.
class BitGrammar {
 public:
  struct Verdict {
    Bits irregular;
    // The delimiters of the series, and the ends of the fields and of the line:
    //     cpu,host=a n=1i,up=true,load=0.5 1700000000\n
    //        ^    ^ ^                     ^          ^
    Bits marks;
    // The ends of values that need a closer look: above, the comma after `true`.
    Bits unusual_ends;
  };

  HWY_INLINE BitGrammar() {
    after_newline_.prime();
    after_delimiter_.prime();
  }

  // Takes the blocks of a text in order, from the start of a line.
  HWY_INLINE Verdict next(const ByteClasses& bytes) {
    const Quoting quoting = quoting_.next(bytes.quote.bits(), bytes.backslash.bits());
    const Bits newline = bytes.newline.bits();
    const Bits space = bytes.space.bits() & ~quoting.literal;
    const Bits comma = bytes.comma.bits() & ~quoting.literal;
    const Bits equals = bytes.equals.bits() & ~quoting.literal;
    const Bits gap = space | newline;
    const Bits delimiter = gap | comma | equals;
    const Bits bad_byte = (bytes.control.bits() & ~newline) | (newline & quoting.literal) | quoting.irregular;

    // The series ends at a space. Any later space starts the time, which ends the line.
    const auto [series, series_end] = series_(after_newline_(newline), ~gap);
    const Bits after_equals = after_equals_(equals);
    const Bits number_end = numbers_.ends(after_equals, bytes);
    const Bits time_end = time_(after_fields_(space & ~series_end), bytes.digit.bits()).end;
    const Bits bad_section = (series_end & ~space) | (time_end & ~newline);

    // No token is empty, and exactly the keys end at an equals sign.
    const Bits key_end = key_(before_key_(comma | series_end), ~delimiter).end;
    const Bits bad_token = (after_delimiter_(delimiter) & delimiter) | (key_end ^ equals);

    // A string is a whole field value.
    const Bits bad_string =
        (quoting.opening & (series | ~after_equals)) | (quoting.after_closing & ~delimiter);

    const Bits value_end = (comma & ~series) | (gap & ~series_end & ~time_end);
    return {.irregular = bad_byte | bad_section | bad_token | bad_string,
            .marks = ((comma | equals) & series) | gap,
            .unusual_ends = value_end & ~quoting.after_closing & ~number_end};
  }

 private:
  QuotingFinder quoting_;
  ShortNumbers numbers_;
  Advance<> after_newline_, after_delimiter_, after_equals_, after_fields_, before_key_;
  Run series_, time_, key_;
};

}  // namespace spillway::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
