#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.hpp"

// What the spool's files are called and what their bytes mean. See docs/spool-format.md.
namespace spillway {

// Every line of a database has a number, and numbers only grow.
using LineNumber = std::uint64_t;

// One file of the log. It answers for the lines from `first` up to `end`, though damage may have taken some.
struct Segment {
  LineNumber first = 0;
  LineNumber end = 0;
  std::uint64_t bytes = 0;
  bool packed = false;  // It was rewritten as compressed blocks, and never changes again.

  // The name tells only `first` and `packed`.
  static std::optional<Segment> from_file_name(std::string_view name);
  std::string file_name() const;
};

// The file of the plain segment that starts with this line.
std::string segment_name(LineNumber first);

// A packed segment until it is whole.
inline constexpr const char* packing_draft_name = "packing.tmp";

// Throws if the name is that of a spool file in a later version of the format.
void require_known_version(std::string_view name);

struct RecordHeader {
  static constexpr std::size_t size = 32;
  static constexpr char marker = '\xFF';  // Never part of UTF-8, so no line can pass for a header.

  LineNumber first = 0;
  std::uint32_t lines = 0;
  std::uint32_t bytes = 0;
  std::uint32_t checksum = 0;  // Of the bytes.
  WallTime arrival;
  bool one_write = false;  // The lines came in one datagram or request, and should stay together.
  bool continues = false;  // That write began in an earlier record.
  bool is_block = false;   // The bytes are a compressed block of records.

  LineNumber end() const { return first + lines; }

  // As they are stored.
  std::uint8_t flags() const;
  void set_flags(std::uint8_t flags);
  void set_arrival(std::uint64_t unix_ms);
};

std::uint32_t checksum(std::string_view bytes);

// A header is valid only in the segment that it was written for, so what is left in a reused file is not.
void encode_header(const RecordHeader& header, LineNumber segment, char* out);
std::optional<RecordHeader> decode_header(const char* bytes, LineNumber segment);

struct Position {
  static constexpr const char* file_name = "position.v1";

  LineNumber committed = 0;  // Every line before this one has been dealt with.
  LineNumber tail = 0;       // The spool has held at least the lines before this one.

  bool operator==(const Position&) const = default;
};

std::string encode_position(Position position);
std::optional<Position> decode_position(std::string_view bytes);

}  // namespace spillway
