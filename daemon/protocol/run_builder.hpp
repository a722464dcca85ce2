#pragma once

#include <array>
#include <cassert>

#include "base/text.hpp"
#include "protocol/line.hpp"
#include "protocol/timestamp.hpp"

namespace spillway {

// Joins lines that follow each other in the input into runs for a sink. While their times are as sent, a run
// is the input itself; otherwise it is a copy.
class RunBuilder {
 public:
  using Scratch = std::array<char, 2 * LineRun::max_bytes + sizeof(TimestampText) + 2>;

  RunBuilder(LineSink& sink, Scratch& scratch) : sink_(sink), scratch_(scratch.data()) {}

  void add_as_sent(const Line& line) {
    if (end_ != line.body.data()) restart_at(line.body.data());
    end_ = line.time.end() + 1;
    count_line();
  }

  // `write_time(char*)` has room for a TimestampText. It returns the end, or null to take the line back.
  template <class WriteTime>
  bool add_copy(std::string_view body, WriteTime write_time) {
    assert(body.size() <= LineRun::max_bytes);
    if (start_ != scratch_) restart_at(scratch_);
    char* out = put(body, scratch_ + (end_ - start_));
    *out++ = ' ';
    out = write_time(out);
    if (out == nullptr) return false;
    *out++ = '\n';
    end_ = out;
    count_line();
    return true;
  }

  void flush() { restart_at(nullptr); }

 private:
  void count_line() {
    ++lines_;
    if (static_cast<std::size_t>(end_ - start_) >= LineRun::max_bytes) flush();
  }

  void restart_at(const char* start) {
    if (lines_ > 0) sink_.take_run({{start_, end_}, lines_});
    start_ = end_ = start;
    lines_ = 0;
  }

  LineSink& sink_;
  char* scratch_;
  const char* start_ = nullptr;
  const char* end_ = nullptr;
  std::size_t lines_ = 0;
};

}  // namespace spillway
