// Highway's form of include guard: once for each instruction set.
#if defined(SPILLWAY_BIT_GRAMMAR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPILLWAY_BIT_GRAMMAR_INL
#undef SPILLWAY_BIT_GRAMMAR_INL
#else
#define SPILLWAY_BIT_GRAMMAR_INL
#endif

#include <utility>

#include "protocol/bit_values-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spillway::HWY_NAMESPACE {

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
    // A run has an odd length if it starts at an even offset and ends at an odd one, or the other way round.
    const Bits odd = each_word(0xAAAAAAAAAAAAAAAA);
    const auto [started_odd, long_run] = from_odd_(backslash & ~after_backslash & odd, backslash);
    const Bits escaped = after_backslash & ~backslash & (started_odd ^ odd);
    const Bits quote = any_quote & ~escaped;
    const Bits in_string = in_string_(quote);
    return {.literal = escaped | in_string,
            .opening = quote & in_string,
            .after_closing = after_closing_(quote & ~in_string),
            .irregular = (backslash & after_backslash & ~in_string) | long_run};
  }

 private:
  Advance<> after_backslash_, after_closing_;
  ShortRun from_odd_;
  Between in_string_;
  bool has_some_ = false;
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
    // The ends of rare values, such as `1e300`, which need a closer look.
    Bits unusual_ends;
  };

  HWY_INLINE BitGrammar() { after_newline_.prime(); }

  // Takes the blocks of a text in order, from the start of a line.
  HWY_INLINE Verdict next(const BitPlanes& bytes) {
    const Quoting quoting = quoting_.next(bytes.match<'"'>(), bytes.match<'\\'>());
    const Bits newline = bytes.match<'\n'>();
    const Bits space = bytes.match<' '>() & ~quoting.literal;
    const Bits comma = bytes.match<','>() & ~quoting.literal;
    const Bits equals = bytes.match<'='>() & ~quoting.literal;
    const Bits gap = space | newline;
    const Bits delimiter = gap | comma | equals;
    const Bits line_start = after_newline_(newline);
    const Bits comment_or_bom = line_start & (bytes.match<'#'>() | bytes.match<'\xEF'>());
    const Bits bad_byte =
        (bytes.control() & ~newline) | (newline & quoting.literal) | quoting.irregular | comment_or_bom;

    // The series ends at a space. Any later space starts the time, which ends the line.
    const auto [series, series_end] = series_(line_start, ~gap);
    const Bits time_start = after_fields_(space & ~series_end);
    const auto [time_end, long_time] = time_(time_start, bytes.digit());
    const Bits bad_section =
        (series_end & ~space) | (time_end & ~newline) | (time_start & newline) | long_time;

    // No token is empty, and exactly the keys end at an equals sign.
    const Bits key_start = before_key_(comma | series_end);
    const Bits after_equals = after_equals_(equals);
    const auto [key_end, long_key] = key_(key_start, ~delimiter);
    const Bits bad_token =
        ((line_start | key_start | after_equals) & delimiter) | (key_end ^ equals) | long_key;

    // A string is a whole field value.
    const Bits bad_string =
        (quoting.opening & (series | ~after_equals)) | (quoting.after_closing & ~delimiter);

    const Bits value_end = (comma & ~series) | (gap & ~series_end & ~time_end);
    return {.irregular = bad_byte | bad_section | bad_token | bad_string,
            .marks = ((comma | equals) & series) | gap,
            .unusual_ends = values_.doubts(bytes, after_equals, value_end & ~quoting.after_closing)};
  }

 private:
  QuotingFinder quoting_;
  ValueChecker values_;
  Advance<> after_newline_, after_equals_, after_fields_, before_key_;
  Run series_;
  ShortRun key_, time_;
};

}  // namespace spillway::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
