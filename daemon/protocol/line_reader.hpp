#pragma once

#include <string>

#include "protocol/line_checker.hpp"

namespace spillway {

// Cuts one input into lines. Where the input itself was cut makes no difference to what the sink gets.
class LineReader {
 public:
  // A stream may turn out to come from an HTTP client, whose body must not be taken for lines.
  enum class Source { message, stream };

  LineReader(LineChecker& checker, LineSink& sink, Source source = Source::message)
      : checker_(checker), sink_(sink), source_(source) {}

  void feed(std::string_view bytes);

  // The last bytes of the input. Its end ends a line.
  void finish(std::string_view bytes = {});

  // The input was cut off, so an unfinished line may be missing its end. False if there was no such line.
  bool cut_off();

  // The number of the line that waits for a string's closing quote beyond its first newline, or 0.
  std::uint64_t open_string_line() const { return string_open_until_ > 0 ? lines_ + 1 : 0; }
  // Skips the first physical line of that, and reads the rest as lines.
  void give_up_string();

  std::size_t memory() const { return held_.empty() ? 0 : held_.capacity(); }
  // Frees that memory, at the cost of the unfinished line.
  void give_up_line();

  // The physical lines that it is done with. Regular lines in a row are added together, after the last of
  // them.
  std::uint64_t lines_read() const { return lines_; }

  bool saw_http_request() const { return saw_http_request_; }

 private:
  // These return the number of bytes that they have dealt with.
  std::size_t consume(std::string_view text, bool input_ends);
  std::size_t read_regular_lines(std::string_view text);
  std::size_t read_line(std::string_view text, bool input_ends);
  std::size_t follow_string(std::string_view text, bool input_ends);
  std::size_t skip_string_start(std::string_view text);

  std::string_view complete_held(std::string_view bytes);
  void consume_held(bool input_ends);
  void note_repairs(std::string_view text);
  void skip(BadLine fault, std::string_view text);
  std::size_t longest_raw_line() const;

  LineChecker& checker_;
  LineSink& sink_;
  Source source_;
  std::string held_;  // The unfinished line.
  std::uint64_t lines_ = 0;
  bool discarding_ = false;  // Inside a line that is too long.
  bool saw_http_request_ = false;

  // Both count bytes from the start of the current line.
  // The line has been checked up to here, and is inside a string.
  std::size_t string_open_until_ = 0;
  // An earlier line was inside a string at every newline up to here, and turned out invalid. Any line that is
  // inside one at those newlines would fail in the same way, and not trying keeps the work linear.
  std::size_t string_fails_until_ = 0;
  std::size_t quote_column_ = 0;
};

}  // namespace spillway
