#pragma once

#include <random>
#include <string>

namespace spillway::test {

// Lines of every shape, a share of them damaged in ways that are close to valid.
class RandomLines {
 public:
  explicit RandomLines(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }

  std::string text(std::size_t lines) {
    std::string result;
    for (; lines > 0; --lines) {
      std::string next = line();
      while (below(4) == 0) damage(next);
      if (below(40) == 0) next.insert(below(2) * next.size(), 1, '\0');
      result += next + '\n';
    }
    return result;
  }

 private:
  std::string pick(std::initializer_list<const char*> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::string name() {
    std::string result = pick({"a", "b", "host", "service_version", "é", "7", "i", "x.y-z"});
    while (below(3) == 0) {
      result += pick({"k", "0", "_long_enough_to_cross_a_word", "\\ ", "\\,", "\\=", "\\x", "\\\""});
    }
    return result;
  }

  std::string value() {
    if (below(4) > 0) {
      return pick({"1",
                   "-1",
                   "12i",
                   "-3.25",
                   "0.5",
                   "7u",
                   "true",
                   "F",
                   "1e5",
                   "-2.5E-3",
                   "123456789012345i",
                   "9223372036854775807i",
                   "9223372036854775808i",
                   ".5",
                   "1.",
                   "1e999",
                   "00000000000000000001i",
                   "1700000000000000000i",
                   "-7u",
                   "False",
                   "t",
                   "1.25e+02",
                   "NaN",
                   "-inf",
                   "0.12345678901234567890123456789012345"});
    }
    std::string result = "\"";
    while (below(5) > 0) {
      result += pick({"word", " ", ",", "=", "\\\"", "\\\\", "\\n", "✓", "k=1 ", below(4) ? "" : "\"B\"",
                      below(9) ? "" : "\n"});
    }
    return result + '"';
  }

  std::string line() {
    std::string result = name();
    for (std::size_t tags = below(5); tags > 0; --tags) {
      result += ',' + name() + '=' + (below(30) > 0 ? name() : "");
    }
    result += ' ' + name() + '=' + value();
    for (std::size_t fields = below(4); fields > 0; --fields) result += ',' + name() + '=' + value();
    return result + pick({"", " 1", " 1700000000000000000", " 1700000000000000000", " -5", " 1700000000",
                          " 1700000000000", " 9223372036854775807"});
  }

  void damage(std::string& line) {
    line.replace(below(line.size() + 1), below(2),
                 pick({"", " ", ",", "=", "\"", "\\", "\n", "\r", "\t", "#", "-", ".", "i", "e", "u", "+",
                       "9", "\xFF", "\xEF\xBB\xBF"}));
  }

  std::mt19937 random_;
};

}  // namespace spillway::test
