#pragma once

#include <vector>

#include "base/byte_buffer.hpp"
#include "base/units.hpp"
#include "spool/format.hpp"

namespace spillway {

// Lines on their way to the spool, laid out as they will be on disk so that one write stores them all.
class RecordBuffer {
 public:
  static constexpr std::size_t usual_record_bytes = 64_KiB;

  // A record ends with the line that takes it to this size. It is the most that one damaged byte can cost.
  void set_record_bytes(std::size_t bytes) { record_bytes_ = bytes; }

  // The lines between these two calls should go upstream together. Outside them, each line stands alone.
  void begin_write();
  void end_write();

  // `write(char*)` puts one clean line of at most `max_bytes` there, and returns its end.
  template <class Write>
  void add_line(std::size_t max_bytes, Write write) {
    if (bytes_.size() >= record_ends_at_) start_record();
    bytes_.truncate(write(bytes_.extend(max_bytes).data()) - bytes_.data());
    ++records_.back().header.lines;
    ++lines_;
  }
  void add_line(std::string_view line);
  // Whole clean lines. They all go into one record.
  void add_lines(std::string_view text, std::size_t lines);
  // Copies the records of another buffer. Not during a write.
  void append(const RecordBuffer& other);

  bool empty() const { return records_.empty(); }
  std::size_t lines() const { return lines_; }
  std::size_t bytes() const { return bytes_.size(); }
  std::size_t capacity() const { return bytes_.capacity(); }
  // Up to its first newline. The buffer must not be empty.
  std::string_view first_line() const;

  // Does not end a write that is under way.
  void clear();

  struct Sealed {
    std::string_view bytes;
    std::size_t records = 0;
    std::uint64_t lines = 0;
  };
  struct Placement {
    LineNumber segment = 0;
    LineNumber first_line = 0;
    std::uint64_t room = 0;
  };
  std::size_t records() const { return records_.size(); }
  // Fills in the headers of the records from index `from`, up to the one that uses up the room.
  Sealed seal(std::size_t from, const Placement& to, WallTime arrival);

 private:
  struct Record {
    std::size_t offset = 0;
    RecordHeader header;
  };

  void start_record();

  ByteBuffer bytes_;
  std::vector<Record> records_;
  std::size_t lines_ = 0;
  std::size_t record_bytes_ = usual_record_bytes;
  std::size_t record_ends_at_ = 0;
  bool in_write_ = false;
  bool write_has_lines_ = false;
};

}  // namespace spillway
