#pragma once

#include <memory>

#include "base/byte_buffer.hpp"
#include "spool/format.hpp"

struct ZSTD_CCtx_s;

// A block is a run of records, compressed and stored as one. It keeps each record's time and flags, so a
// reader gets back exactly the records that were appended. See docs/spool-format.md.
namespace spillway {

struct Record {
  RecordHeader header;
  std::string_view lines;
  LineNumber segment = 0;
  std::uint64_t offset = 0;  // Of the record in its file, or of the block that holds it.
};

class BlockWriter {
 public:
  BlockWriter();

  bool empty() const { return table_.empty(); }
  // False if the record does not follow the last one, or would make the block too large.
  bool can_take(const Record& record) const;
  void add(const Record& record);
  // The block with its header, valid until the next call. The writer is then empty again.
  std::string_view seal(LineNumber segment);

 private:
  void compress(std::string_view bytes);

  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> context_;
  RecordHeader header_;  // Its arrival is that of the last record.
  ByteBuffer table_;
  ByteBuffer text_;
  ByteBuffer sealed_;
};

class BlockReader {
 public:
  // Nothing if `stored` does not hold a well-formed block.
  static std::optional<BlockReader> unpack(const Record& stored);

  LineNumber end() const { return stored_.header.end(); }
  // The record that holds this line, or else the first. The line must be before end().
  const Record& seek(LineNumber line);

 private:
  void rewind();
  void advance();

  Record stored_;  // Without its bytes.
  ByteBuffer table_;
  ByteBuffer text_;
  Record record_;
  std::string_view table_left_;  // What follows record_.
  std::string_view text_left_;
};

}  // namespace spillway
