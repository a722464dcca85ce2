#pragma once

#include <memory>
#include <string_view>

#include "base/byte_buffer.hpp"

struct inflate_state;

namespace spillway {

// Replaces the contents of `out`.
void gzip(std::string_view text, ByteBuffer& out);
// The same, about a quarter smaller and twenty times slower.
void gzip_tightly(std::string_view text, ByteBuffer& out);

// Inflates a stream of one or more gzip members, piece by piece.
class Gunzip {
 public:
  Gunzip();
  ~Gunzip();

  // Consumes `input` until it is empty or `out` holds more than `limit` bytes. False if the data is not gzip.
  [[nodiscard]] bool inflate(std::string_view& input, ByteBuffer& out, std::size_t limit);

  // True between members, where the stream may end.
  bool complete() const { return complete_; }

  // After a call that stopped at its limit, more may come out without more input.
  bool has_more_output() const { return output_waits_; }

  static std::size_t memory();

 private:
  std::unique_ptr<inflate_state> state_;
  bool complete_ = true;
  bool output_waits_ = false;
};

}  // namespace spillway
